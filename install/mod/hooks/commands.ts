// The commands that a binary answers by itself. The model never hears of them.
import type { EngineInterface, On } from 'claude-code'

import { askCommand } from './binary'
import type { FollowUp, Question } from './envelope'
import { COMMANDS, NOT_IN_THE_MENU } from './program'
import { askAbovePrompt, withdraw } from './question'

let asked: Question | undefined

/** The host draws a command's text as Markdown, which would spoil a table and obey a file's name. */
function verbatim(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, ticks) => Math.max(most, ticks.length), 2)
  const fence = '`'.repeat(longest + 1)
  return `\n${fence}text\n${text}\n${fence}`
}

async function follow($: EngineInterface, binary: string, name: string, followUp: FollowUp) {
  const choices = [
    { choice: 'cancel', label: 'Not now' },
    { choice: 'go_on', label: followUp.yes },
  ]
  const question = { text: followUp.question, choices }
  asked = question
  if ((await askAbovePrompt($, question))?.choice !== 'go_on') return
  const { summary, say } = await askCommand($, binary, name, followUp.arguments)
  for (const line of (summary ?? say ?? 'Nothing was changed.').split('\n')) $.ui.log(line)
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
    const orders = await askCommand($, binary, name, e.args).catch(() => undefined)
    if (orders === undefined || orders.say === null) return next(e)
    const { say, follow_up: followUp } = orders
    if (followUp !== undefined && e.origin.kind === 'composer') {
      $.clock.after(0, () => void follow($, binary, name, followUp).catch(() => undefined))
    }
    return { text: verbatim(say), isTextDisplayOnly: true }
  })
}
