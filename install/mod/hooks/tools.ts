// Defers the built-in tools that compact-queue names: the model knows their names, and loads one when it needs it.
// The host keeps a thread's tools as it first sent them, and defers nothing where tool search is off.
import type { EngineInterface, On } from 'claude-code'

import { ask, FLUSH_MS } from './binary'
import { PROGRAMS } from './program'

const BINARY = 'compact-queue'

let deferred: readonly string[] = []
// The session that they were asked for.
let session: string | undefined
let isSummarising = false
// The model has been told of them.
let isNamed = false

async function octetHome($: EngineInterface): Promise<string> {
  const [, , given] = PROGRAMS[BINARY] ?? []
  const user = (await $.env.get('HOME')) || (await $.env.get('USERPROFILE'))
  return given || (await $.env.get('OCTET_HOME')) || `${user}/.octet`
}

/** Spares a process wherever the setting is not even mentioned. */
async function mayBeOn($: EngineInterface): Promise<boolean> {
  if (await $.env.get('OCTET_COMPACT_QUEUE_DEFERRED_TOOLS')) return true
  const config = await $.fs.read(`${await octetHome($)}/config.json`).catch(() => '')
  return /deferred.tools/i.test(config)
}

export async function toolsAtStart($: EngineInterface) {
  deferred = []
  isNamed = false
  try {
    session = await $.session.id()
    if (await mayBeOn($)) deferred = (await ask($, BINARY, { event: 'tools' })).defer ?? []
    // The host names only those deferred tools to the model that it has described before the prompt.
    // A summary of the context has it describe them, and makes no request.
    isSummarising = deferred.length > 0
    if (isSummarising) await $.session.usage({ breakdown: 'summary' })
  } catch {
    deferred = []
  }
  isSummarising = false
}

export function registerTools(on: On) {
  // The host asks again if it loses its answers. Before the first prompt, that would defer a tool unnamed.
  on('tool.describe', async (_, e, next) => {
    const isDeferred = (isSummarising || isNamed) && deferred.includes(e.tool)
    return isDeferred ? { ...(await next(e)), isDeferred } : next(e)
  })

  on('prompt.attachment', { type: 'deferred_tools_delta' }, (_, e, next) => {
    isNamed ||= deferred.some(tool => e.text.split('\n').includes(tool))
    return next(e)
  })

  on('classic.SessionStart', { source: /^(clear|resume|fork)$/ }, async ($, e, next) => {
    const onceSwitched = async () => {
      if ((await $.session.id()) !== session) await toolsAtStart($)
    }
    if (e.source === 'clear') await toolsAtStart($)
    // /resume switches to the other session only after this event.
    else if (deferred.length > 0) $.clock.after(FLUSH_MS, onceSwitched)
    return next(e)
  })
}
