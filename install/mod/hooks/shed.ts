// Makes the context smaller with no request, by answering a compaction in the host's place.
import type { ApiContentBlock, EngineInterface, On, SessionMessage, ToolUseSummary } from 'claude-code'

import { ask, show } from './binary'
import type { Orders, ShedPurpose, Shrink } from './envelope'
import { askInPane, orRefusal } from './question'

// The instructions that mark a compaction as ours, so that it never becomes a paid summary.
const SHED = 'octet:shed'
const CLEAN = 'octet:clean'

let pending: Shrink | undefined
/** How the latest compaction was answered, until the hooks have been told. */
let answered: 'shed' | 'clean' | undefined
let lowered: { usual: string | undefined } | undefined
/** What a shed has to say once its `/compact` is over. A line that is shown sooner goes with the old rows. */
let untold: Orders | undefined

function subject({ input }: ToolUseSummary): string {
  const named = [input.file_path, input.command, input.pattern, input.url, input.description]
  return named.find(value => typeof value === 'string') ?? ''
}

function blocks(content: unknown): ApiContentBlock[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : ((content ?? []) as ApiContentBlock[])
}

/** Null for a block that holds anything but text. */
function textOf(block: ApiContentBlock): string | null {
  if (block.type === 'text') return block.text as string
  if (block.type !== 'tool_result') return null
  const texts = blocks(block.content).map(textOf)
  return texts.includes(null) ? null : texts.join('\n')
}

async function plan($: EngineInterface, rows: readonly SessionMessage[], purpose: ShedPurpose): Promise<Orders> {
  const sent = await $.session.messages({ as: 'api' })
  return ask($, 'compact-queue', {
    event: 'shed',
    purpose,
    rows: rows.map(row => ({
      role: row.role,
      text: row.text,
      calls: row.toolUses.map(use => ({ id: use.tool_use_id, tool: use.tool, subject: subject(use) })),
      results: (row.toolResults ?? []).map(it => ({ id: it.tool_use_id, text: it.text, is_error: it.isError })),
    })),
    messages: sent.map(({ role, content }) => ({
      role,
      blocks: blocks(content).map(block => ({ type: block.type, id: block.tool_use_id, text: textOf(block) })),
    })),
  })
}

/** How many tokens a shed would take out now. */
export async function measureShed($: EngineInterface): Promise<number> {
  const orders = await plan($, await $.session.messages(), 'measure').catch(() => undefined)
  return orders?.shed_tokens ?? 0
}

async function shed($: EngineInterface, rows: readonly SessionMessage[], when?: Shrink['when']) {
  const orders = await plan($, rows, 'apply')
  if (orders.rewrite === undefined) return { skip: orders.say ?? '' }
  const { rebuilt, dropped } = orders.rewrite
  const messages = [...rows]
  for (const { position, text: rider, results } of rebuilt) {
    const toolResults = (rows[position]?.toolResults ?? []).map(({ tool_use_id, isError }, index) => ({
      tool_use_id,
      isError,
      text: results[index] ?? '',
    }))
    messages[position] = { role: 'user', text: rider, toolUses: [], toolResults }
  }
  if (when === 'idle') untold = orders
  else $.clock.after(0, () => show($, orders))
  return { messages: messages.filter((_, position) => !dropped.includes(position)) }
}

/** The rows after the model's last step are the new prompt, with its attachments. */
function startClean(handoff: string, rows: readonly SessionMessage[]) {
  const last = rows.findLastIndex(row => row.role === 'assistant' || Boolean(row.toolResults?.length))
  const note: SessionMessage = { role: 'user', text: handoff, toolUses: [] }
  return { messages: [note, ...rows.slice(last + 1)] }
}

/** Has the job done between the prompt that is being sent and its first request. */
async function beforeNextRequest($: EngineInterface, job: Shrink) {
  pending = job
  lowered = { usual: await $.env.get('CLAUDE_AUTOCOMPACT_PCT_OVERRIDE') }
  // At 1% of the window, the host compacts before its next request.
  await $.env.set('CLAUDE_AUTOCOMPACT_PCT_OVERRIDE', '1')
}

/** Has the job done as soon as the session is idle. */
function whenIdle($: EngineInterface, job: Shrink) {
  const compact = async () => {
    pending = job
    await $.command.run({ command: 'compact', args: job.handoff === null ? SHED : CLEAN }).catch(() => undefined)
    pending = undefined
    show($, untold)
    untold = undefined
  }
  $.clock.after(0, () => void compact())
}

export async function shrink($: EngineInterface, job: Shrink) {
  if (job.when === 'idle') whenIdle($, job)
  else await beforeNextRequest($, job)
}

/** Ends what `beforeNextRequest` has set up. */
export async function standDown($: EngineInterface) {
  pending = undefined
  if (lowered !== undefined) await $.env.set('CLAUDE_AUTOCOMPACT_PCT_OVERRIDE', lowered.usual)
  lowered = undefined
}

/** For a turn that has got past its first request. If the host has not compacted by then, it will not. */
export async function giveUpShed($: EngineInterface) {
  if (lowered === undefined) return
  await standDown($)
  $.ui.log('Claude Code did not let Octet make the context smaller, so the prompt was sent as it was.')
}

function isOurs(instructions: string | undefined): boolean {
  return lowered !== undefined || instructions === SHED || instructions === CLEAN
}

export function registerShed(on: On) {
  on('session.compact', async ($, e, next) => {
    if (e.agentId === undefined) answered = undefined
    if (!isOurs(e.instructions)) return next(e)
    // The low threshold holds for subagents too.
    if (e.agentId !== undefined || e.trigger === 'precompute') return { skip: 'Octet is making another context smaller' }
    const job = pending ?? (e.instructions === SHED ? { handoff: null } : undefined)
    const when = pending?.when
    await standDown($)
    if (job === undefined) return { skip: 'Octet has no handoff to start from' }
    const result = job.handoff === null ? await shed($, e.messages, when) : startClean(job.handoff, e.messages)
    if ('messages' in result) answered = job.handoff === null ? 'shed' : 'clean'
    return result
  }).catch((_, e, next) => (next.called ? next(e) : { skip: 'Octet could not shed, and left the context as it was' }))

  // The host tells hooks of a compaction, and they would add again what the context still has.
  on('classic.SessionStart', (_, e, next) => {
    if (answered === undefined || e.source !== 'compact' || e.agent_id !== undefined) return next(e)
    const event = { ...e, octet_shrink: answered }
    answered = undefined
    return next(event)
  })

  on('command.run', { command: 'oct-shed' }, async ($, e) => {
    const { say, question, shrink: job } = await plan($, await $.session.messages(), e.origin.kind === 'sdk' ? 'script' : 'command')
    const refusal = question && orRefusal(question, await askInPane($, question)).refusal
    if (job !== undefined && refusal === undefined) await shrink($, job)
    return { text: refusal ?? say ?? '', isTextDisplayOnly: true }
  }).catch(() => ({ text: 'Octet could not shed. octet doctor in a terminal may tell why.', isTextDisplayOnly: true }))
}
