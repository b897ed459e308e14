// How the mod talks to Octet's binaries.
import type { EngineInterface } from 'claude-code'

import type { Command, Events, Orders } from './envelope'
import { PROGRAMS } from './program'

// The host writes its transcript about 100 ms late.
export const FLUSH_MS = 250
// A first report reads all history.
const COMMAND_PATIENCE_MS = 120_000

async function exchange($: EngineInterface, binary: string, command: string, event: object, timeoutMs: number) {
  const { transcriptPath: transcript } = await $.session.info()
  const about = { host: 'claude', session: await $.session.id(), transcript, cwd: await $.session.cwd() }
  const stdin = JSON.stringify({ ...event, ...about })
  const { exitCode, stdout, stderr } = await $.process.run([...(PROGRAMS[binary] ?? [binary]), command], { stdin, timeoutMs })
  if (exitCode !== 0) throw new Error(stderr.trim())
  return JSON.parse(stdout) as Orders
}

/** Reports an event of this session to a binary, and returns its orders. */
export function ask<Binary extends keyof Events>($: EngineInterface, binary: Binary, event: Events[Binary]) {
  return exchange($, binary, 'step', event, 15_000)
}

/** A slash command goes to its owner's hook, which also answers it where there is no mod. */
export function askCommand($: EngineInterface, binary: string, name: string, args: string) {
  const event: Command = { event: 'command', name, arguments: args }
  return exchange($, binary, 'on-event', event, COMMAND_PATIENCE_MS)
}

export function show($: EngineInterface, orders: Orders | undefined) {
  for (const line of orders?.say?.split('\n') ?? []) $.ui.log(line)
}

/** Whether this host has cache-age-gate. A binary's skills come and go with its hooks. */
export function hasGate($: EngineInterface): Promise<boolean> {
  return $.fs.stat(`${$.plugin.root}/../oct-warm/SKILL.md`).then(() => true, () => false)
}
