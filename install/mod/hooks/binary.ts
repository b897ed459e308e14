// How the mod talks to Octet's binaries.
import type { EngineInterface } from 'claude-code'

import { PROGRAMS } from './program'

/** Gives a binary a message, and returns what it printed. */
export async function run($: EngineInterface, binary: string, command: string, message: object, timeoutMs = 15_000) {
  const stdin = JSON.stringify(message)
  const { exitCode, stdout, stderr } = await $.process.run([...(PROGRAMS[binary] ?? [binary]), command], { stdin, timeoutMs })
  if (exitCode !== 0) throw new Error(stderr.trim())
  return stdout
}

/** The same for a message about this session, with an answer in JSON. */
export async function ask<Answer>($: EngineInterface, binary: string, command: string, message: object) {
  const { transcriptPath: transcript } = await $.session.info()
  const about = { session: await $.session.id(), transcript, cwd: await $.session.cwd() }
  return JSON.parse(await run($, binary, command, { ...message, ...about })) as Answer
}

/** Sends a binary the event that its hook would get, and returns the hook's reply. */
export async function sendEvent($: EngineInterface, binary: string, fields: object, timeoutMs?: number) {
  const event = {
    ...fields,
    source: 'mod',
    session_id: await $.session.id(),
    transcript_path: (await $.session.info()).transcriptPath,
    cwd: await $.session.cwd(),
  }
  const reply = await run($, binary, 'on-event', event, timeoutMs)
  return JSON.parse(reply || '{}') as { reason?: string; systemMessage?: string }
}

/** Whether this host has cache-age-gate. A binary's skills come and go with its hooks. */
export function hasGate($: EngineInterface): Promise<boolean> {
  return $.fs.stat(`${$.plugin.root}/../oct-warm/SKILL.md`).then(() => true, () => false)
}
