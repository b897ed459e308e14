// Tells compact-queue what happens in the session, draws its row, and compacts when it says so.
import type { EngineInterface, ModelUsage, On } from 'claude-code'

import { hasGate, run as runBinary } from './binary'
import { tellAndShow as tellWarm } from './warm'

type Event =
  | { event: 'look' | 'turn' | 'refused' | 'end' }
  | { event: 'press'; key: string }
  | { event: 'compacted'; after?: number; usage?: ModelUsage }
  | { event: 'failed'; reason: string }

type Orders = {
  file: string
  wake: number | null
  row: { text: string; buttons: { key: string; label: string }[]; hint: string | null } | null
  compact: string | null
  notify: string | null
}

// The host writes its transcript about 100 ms late.
const FLUSH_MS = 250
const TICK_MS = 1000

let orders: Orders | undefined
let stamp: number | undefined
let isInteractive = true
let isWorking = false
let isCompacting = false
let last: Promise<unknown> = Promise.resolve()

/** One at a time, so that an older answer never overwrites a newer one. */
function tell($: EngineInterface, event: Event): Promise<unknown> {
  last = last.then(() => exchange($, event)).catch(() => undefined)
  return last
}

async function exchange($: EngineInterface, event: Event) {
  const session = await $.session.id()
  const attended = isInteractive || (await $.session.surfaces()).length > 0
  const state = { session, attended, idle: !isWorking && !isCompacting, can_keep_warm: isInteractive && (await hasGate($)) }
  const stdout = await runBinary($, 'compact-queue', 'step', { ...event, ...state })
  const { compact, notify } = (orders = JSON.parse(stdout) as Orders)
  $.ui.invalidate('ui.render')
  if (compact !== null) {
    isCompacting = true
    $.clock.after(0, () => void run($, compact))
  }
  if (notify !== null) await $.ui.notify(notify, { title: 'Octet' })
}

async function run($: EngineInterface, instructions: string) {
  const outcome = await callHost($, instructions).catch(
    (error: unknown): Event => (isWorking ? { event: 'refused' } : { event: 'failed', reason: String(error) }),
  )
  isCompacting = false
  await tell($, outcome)
}

async function callHost($: EngineInterface, instructions: string): Promise<Event> {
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

/** Goes by the wall clock, since a long timer would not count the time in suspend. */
async function tick($: EngineInterface) {
  if (orders === undefined) return
  const changed = await $.fs.stat(orders.file).then(file => file.mtimeMs, () => undefined)
  if (changed === stamp && (await $.clock.now()) < (orders.wake ?? Infinity)) return
  stamp = changed
  orders.wake = null
  await tell($, { event: 'look' })
}

async function press($: EngineInterface, key: string) {
  if (key === 'warm') await tellWarm($, { kind: 'wish', words: '' })
  await tell($, { event: 'press', key })
}

export function queueAtStart($: EngineInterface, isAtTerminal: boolean) {
  isInteractive = isAtTerminal
  $.clock.every(TICK_MS, () => void tick($))
  $.clock.after(0, () => void tell($, { event: 'look' }))
}

export async function queueAtTurnStart($: EngineInterface) {
  isWorking = true
  await tell($, { event: 'turn' })
}

export async function queueAtTurnEnd($: EngineInterface, hasAnswer: boolean) {
  if (!hasAnswer) await tell($, { event: 'turn' })
  isWorking = false
  $.clock.after(FLUSH_MS, () => void tell($, { event: 'look' }))
}

export function registerQueue(on: On) {
  on('session.end', async ($, e, next) => {
    await tell($, { event: 'end' })
    return next(e)
  })

  on('ui.render', { component: 'AbovePrompt' }, ($, e, next) => {
    const row = orders?.row
    if (!row || e.props.hasSurvey) return next(e)
    const { Box, Button, Text } = $.ui.resolve(e)
    return (
      <Box flexDirection="column">
        <Text dimColor>{row.text}</Text>
        <Box flexWrap="wrap" columnGap={2}>
          {row.buttons.map(({ key, label }) => (
            <Button key={key} label={label} onPress={() => void press($, key)} />
          ))}
        </Box>
        {row.hint !== null && <Text dimColor>{row.hint}</Text>}
      </Box>
    )
  })
}
