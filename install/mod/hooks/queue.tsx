// Tells compact-queue what happens in the session, draws its row, and compacts when it says so.
import type { EngineInterface, On } from 'claude-code'

import { FLUSH_MS, ask, hasGate, show } from './binary'
import type { QueueEvent } from './envelope'
import { type Follower, TICK_MS, hasChanged, inOrder, isDueAfterTurn, isResting, takeWake } from './follow'
import { wishWarm } from './warm'

const OUTCOMES: QueueEvent['event'][] = ['compacted', 'refused', 'failed']

const queue: Follower = {}
let isInteractive = true
let isWorking = false
let isCompacting = false
let reportOfTurn: Promise<void> | undefined

async function tell($: EngineInterface, event: QueueEvent) {
  const orders = await inOrder($, queue, () => exchange($, event))
  $.ui.invalidate('ui.render')
  if (orders?.notify !== undefined) await $.ui.notify(orders.notify, { title: 'Octet' }).catch(() => undefined)
  if (orders?.keep_warm) show($, await wishWarm($, ''))
}

async function exchange($: EngineInterface, event: QueueEvent) {
  // No sooner, or a report that is ahead in line would have the result taken from the transcript, which lacks the cost.
  if (OUTCOMES.includes(event.event)) isCompacting = false
  const attended = isInteractive || (await $.session.surfaces()).length > 0
  const state = { attended, idle: !isWorking && !isCompacting, can_keep_warm: isInteractive && (await hasGate($)) }
  const orders = await ask($, 'compact-queue', { ...event, ...state })
  const { compact } = orders
  if (compact !== undefined) {
    isCompacting = true
    $.clock.after(0, () => void run($, compact))
  }
  return orders
}

async function run($: EngineInterface, instructions: string) {
  const outcome = await callHost($, instructions).catch(
    (error: unknown): QueueEvent => (isWorking ? { event: 'refused' } : { event: 'failed', reason: String(error) }),
  )
  await tell($, outcome)
}

async function callHost($: EngineInterface, instructions: string): Promise<QueueEvent> {
  if (!isInteractive) {
    // Without a terminal the host refuses the direct call. Only the transcript tells how this one went.
    const { text } = await $.command.run({ command: 'compact', args: instructions })
    await $.clock.sleep(FLUSH_MS)
    return { event: 'failed', reason: text ?? 'the host has recorded no compaction' }
  }
  const result = await $.session.compact(instructions === '' ? {} : { instructions })
  if (result.skip !== undefined) return { event: 'failed', reason: result.skip }
  return { event: 'compacted', after: result.tokensAfter, usage: result.usage }
}

async function tick($: EngineInterface) {
  if (queue.orders === undefined) return
  if (takeWake(queue, await $.clock.now()) || (await hasChanged($, queue))) await tell($, { event: 'look' })
}

async function tellOfTurn($: EngineInterface) {
  if (!(await isResting($, queue))) await tell($, { event: 'turn' })
}

async function lookAfterTurn($: EngineInterface) {
  if (await isDueAfterTurn($, queue)) await tell($, { event: 'look' })
}

export function queueAtStart($: EngineInterface, isAtTerminal: boolean) {
  isInteractive = isAtTerminal
  $.clock.every(TICK_MS, () => void tick($))
  $.clock.after(0, () => void tell($, { event: 'look' }))
}

export function queueAtTurnStart($: EngineInterface) {
  isWorking = true
  reportOfTurn = tellOfTurn($).catch(() => undefined)
}

/**
 * The host does not wait for `turn.start`. So a turn's tools and Stop hooks wait for the report of its start,
 * which would otherwise undo what they have done to the queue.
 */
export async function turnIsReported() {
  await reportOfTurn
}

export async function queueAtTurnEnd($: EngineInterface, hasAnswer: boolean) {
  if (!hasAnswer) await tellOfTurn($)
  isWorking = false
  $.clock.after(FLUSH_MS, () => void lookAfterTurn($))
}

export function registerQueue(on: On) {
  on('classic.Stop', async (_, e, next) => {
    await turnIsReported()
    return next(e)
  })

  on('session.end', async ($, e, next) => {
    await tell($, { event: 'end' })
    return next(e)
  })

  on('ui.render', { component: 'AbovePrompt' }, ($, e, next) => {
    const row = queue.orders?.row
    if (!row || e.props.hasSurvey) return next(e)
    const { Box, Button, Text } = $.ui.resolve(e)
    return (
      <Box flexDirection="column">
        <Text dimColor>{row.text}</Text>
        <Box flexWrap="wrap" columnGap={2}>
          {row.buttons.map(({ key, label }) => (
            <Button key={key} label={label} onPress={() => void tell($, { event: 'press', key })} />
          ))}
        </Box>
        {row.hint !== null && <Text dimColor>{row.hint}</Text>}
      </Box>
    )
  })
}
