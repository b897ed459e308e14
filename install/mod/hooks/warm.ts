// Sends a request of one token whenever cache-age-gate says so, which renews the cache.
import type { EngineInterface, On } from 'claude-code'

import { ask, hasGate } from './binary'

type News =
  | { kind: 'none' | 'slept' }
  | { kind: 'wish'; words: string }
  | { kind: 'answered'; cache_read: number | null }

type Orders = { send: boolean; wake: number | null; say: string | null }

// The host writes its transcript about 100 ms late.
const FLUSH_MS = 250
const TICK_MS = 1000
// A tick that comes this late shows that the machine has slept.
const SLEEP_MS = 60_000

let isInteractive = false
let isInTurn = false
let modelOfLastTurn: string | undefined
let runningTools = 0
let wake: number | null = null
let lastTick: number | undefined
let last: Promise<unknown> = Promise.resolve()

async function exchange($: EngineInterface, news: News): Promise<string | null> {
  if (!isInteractive || !(await hasGate($))) return null
  const { rateLimits, promptCache } = await $.session.usage()
  const percents = rateLimits.map(limit => limit.percentUsed)
  const orders = await ask<Orders>($, 'cache-age-gate', 'step', {
    event: 'warm',
    news,
    is_just_resumed: promptCache === undefined,
    has_switched_model: modelOfLastTurn !== undefined && modelOfLastTurn !== (await $.session.model()),
    is_in_turn: isInTurn,
    is_working: isInTurn && runningTools === 0,
    limit_percent: percents.length > 0 ? Math.max(...percents) : null,
  })
  wake = orders.wake
  if (orders.send) $.clock.after(0, () => void send($))
  return orders.say
}

/** One at a time, so that an older answer never overwrites a newer one. */
function tell($: EngineInterface, news: News): Promise<string | null> {
  const said = last.then(() => exchange($, news)).catch(() => null)
  last = said
  return said
}

export async function tellAndShow($: EngineInterface, news: News) {
  const text = await tell($, news)
  for (const line of text?.split('\n') ?? []) $.ui.log(line)
}

/** It has the conversation's own prefix, and leaves no row in it. */
function renew($: EngineInterface) {
  return $.model.complete({ from: {}, prompt: '.', maxTokens: 1 }).catch(() => undefined)
}

async function send($: EngineInterface) {
  const reply = await renew($)
  // One token may be thinking, which makes an empty reply. The cache has been read all the same.
  const hasReply = reply !== undefined && (reply.isAnswered || reply.reason === 'empty-reply')
  await tellAndShow($, { kind: 'answered', cache_read: hasReply ? reply.usage.cache_read_input_tokens : null })
}

async function tick($: EngineInterface) {
  const now = await $.clock.now()
  const hasSlept = now - (lastTick ?? now) > SLEEP_MS
  lastTick = now
  if (wake === null || (now < wake && !hasSlept)) return
  wake = null
  await tellAndShow($, { kind: hasSlept ? 'slept' : 'none' })
}

export function warmAtStart($: EngineInterface, isAtTerminal: boolean) {
  isInteractive = isAtTerminal
  if (isInteractive) $.clock.every(TICK_MS, () => void tick($))
}

export async function warmAtTurnStart($: EngineInterface) {
  isInTurn = true
  modelOfLastTurn = await $.session.model()
  $.clock.after(0, () => void tellAndShow($, { kind: 'none' }))
}

export function countTool(change: 1 | -1) {
  runningTools += change
}

export async function warmAtTurnEnd($: EngineInterface) {
  isInTurn = false
  // The user has agreed to this one request in `usage-checkup benchmark --levers`.
  if ((await $.env.get('OCTET_BENCHMARK_KEEP_WARM')) === '1') await renew($)
  $.clock.after(FLUSH_MS, () => void tellAndShow($, { kind: 'none' }))
}

export function registerWarm(on: On) {
  on('classic.PostModelSwitch', ($, e, next) => {
    $.clock.after(FLUSH_MS, () => void tellAndShow($, { kind: 'none' }))
    return next(e)
  })

  on('command.run', { command: 'oct-warm' }, async ($, e) => {
    const text = await tell($, { kind: 'wish', words: e.args })
    return { text: text ?? 'A cache is kept warm only in a terminal session.', isTextDisplayOnly: true }
  })
}
