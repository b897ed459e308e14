// The commands that a binary answers by itself. The model never hears of them.
import type { EngineInterface, On } from 'claude-code'

import { sendEvent } from './binary'
import { COMMANDS, NOT_IN_THE_MENU } from './program'
import { askAbovePrompt, withdraw } from './question'

// A first report reads all history.
const PATIENCE_MS = 120_000

/** A question for the user, whose `yes` runs the command again with `arguments`. */
type FollowUp = { question: string; yes: string; arguments: string }
/** `reason` is the whole result, and `summary` the part of it that is news after a follow-up. */
type Answer = { reason?: string; summary?: string; followUp?: FollowUp }

let asked: Parameters<typeof withdraw>[0] | undefined

function answer($: EngineInterface, binary: string, name: string, args: string): Promise<Answer> {
  const event = { hook_event_name: 'UserPromptExpansion', command_name: name, command_args: args }
  return sendEvent($, binary, event, PATIENCE_MS)
}

/** The host draws a command's text as Markdown, which would spoil a table and obey a file's name. */
function verbatim(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, ticks) => Math.max(most, ticks.length), 2)
  const fence = '`'.repeat(longest + 1)
  return `\n${fence}text\n${text}\n${fence}`
}

async function follow($: EngineInterface, binary: string, name: string, followUp: FollowUp) {
  const choices = [
    { choice: false, label: 'Not now' },
    { choice: true, label: followUp.yes },
  ]
  const question = { text: followUp.question, choices }
  asked = question
  if (!(await askAbovePrompt($, question))) return
  const { summary, reason } = await answer($, binary, name, followUp.arguments)
  for (const line of (summary ?? reason ?? 'Nothing was changed.').split('\n')) $.ui.log(line)
}

/** From here on, a number that the user sends is a reply to the model. */
export function commandsAtTurnStart() {
  if (asked !== undefined) withdraw(asked)
}

export function registerCommands(on: On) {
  on('command.describe', (_, e, next) => next(NOT_IN_THE_MENU.includes(e.command) ? { ...e, isHidden: true } : e))

  on('command.run', async ($, e, next) => {
    if (asked !== undefined) withdraw(asked)
    const known = COMMANDS.find(([name, , start]) => name === e.command && e.args.trim().startsWith(start))
    if (known === undefined) return next(e)
    const [name, binary] = known
    // Without the binary, the command is another tool's.
    const { reason: text, followUp } = await answer($, binary, name, e.args).catch((): Answer => ({}))
    if (text === undefined) return next(e)
    if (followUp !== undefined && e.origin.kind === 'composer') {
      $.clock.after(0, () => void follow($, binary, name, followUp).catch(() => undefined))
    }
    return { text: verbatim(text), isTextDisplayOnly: true }
  })
}
