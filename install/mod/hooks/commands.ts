// The commands that a binary answers by itself. The model never hears of them.
import type { EngineInterface, On } from 'claude-code'

import { sendEvent } from './binary'
import { COMMANDS, NOT_IN_THE_MENU } from './program'
import { askAbovePrompt, withdraw } from './question'

// A first report reads all history.
const PATIENCE_MS = 120_000
const APPLY_THE_TUNE = {
  text: 'Apply these settings?',
  choices: [
    { choice: false, label: 'Not now' },
    { choice: true, label: 'Apply them' },
  ],
}

/** Returns what the binary wants shown, if anything. */
async function answer($: EngineInterface, binary: string, name: string, args: string) {
  const event = { hook_event_name: 'UserPromptExpansion', command_name: name, command_args: args }
  return (await sendEvent($, binary, event, PATIENCE_MS)).reason
}

/** The host draws a command's text as Markdown, which would spoil a table and obey a file's name. */
function verbatim(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, ticks) => Math.max(most, ticks.length), 2)
  const fence = '`'.repeat(longest + 1)
  return `\n${fence}text\n${text}\n${fence}`
}

async function offerToTune($: EngineInterface, binary: string) {
  if (!(await askAbovePrompt($, APPLY_THE_TUNE))) return
  const text = (await answer($, binary, 'oct-tune', 'apply')) ?? 'Nothing was changed.'
  // What comes before the last paragraph is on the screen already.
  for (const line of text.slice(text.lastIndexOf('\n\n') + 1).trim().split('\n')) $.ui.log(line)
}

/** From here on, a number that the user sends is a reply to the model. */
export function commandsAtTurnStart() {
  withdraw(APPLY_THE_TUNE)
}

export function registerCommands(on: On) {
  on('command.describe', (_, e, next) => next(NOT_IN_THE_MENU.includes(e.command) ? { ...e, isHidden: true } : e))

  on('command.run', async ($, e, next) => {
    withdraw(APPLY_THE_TUNE)
    const known = COMMANDS.find(([name, , start]) => name === e.command && e.args.trim().startsWith(start))
    if (known === undefined) return next(e)
    const [name, binary] = known
    // Without the binary, the command is another tool's.
    const text = await answer($, binary, name, e.args).catch(() => undefined)
    if (text === undefined) return next(e)
    if (name === 'oct-tune' && text.endsWith('/oct-tune apply') && e.origin.kind === 'composer') {
      $.clock.after(0, () => void offerToTune($, binary).catch(() => undefined))
    }
    return { text: verbatim(text), isTextDisplayOnly: true }
  })
}
