// Defers the built-in tools that compact-queue names: the model knows their names, and loads one when it needs it.
// The host keeps a thread's tools as it first sent them, and defers nothing where tool search is off.
import type { EngineInterface, On } from 'claude-code'

import { ask, FLUSH_MS } from './binary'
import { PROGRAMS } from './program'

const BINARY = 'compact-queue'

let deferred: readonly string[] = []
// The session that they were asked for.
let session: string | undefined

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
  const before = deferred
  deferred = []
  try {
    session = await $.session.id()
    if (await mayBeOn($)) deferred = (await ask($, BINARY, { event: 'tools' })).defer ?? []
    if (deferred.length + before.length === 0) return
    // The host tells the model only of those deferred tools that it has described already. A summary of the
    // context has it describe them before the first prompt, and makes no request.
    $.ui.invalidate('tool.describe')
    await $.session.usage({ breakdown: 'summary' })
  } catch {
    deferred = []
  }
}

export function registerTools(on: On) {
  on('tool.describe', async (_, e, next) => {
    const answer = await next(e)
    return deferred.includes(e.tool) ? { ...answer, isDeferred: true } : answer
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
