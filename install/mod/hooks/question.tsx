// Asks the user a question that ordinary typing cannot answer: it takes a choice's number alone, and then Enter.
// The host's own dialog would take a digit in the middle of a sentence, or a bare Enter.
import type { EngineInterface, On } from 'claude-code'

import type { Answer, Question } from './envelope'

type Open = { question: Question; isInPane: boolean; close: (index: number | undefined) => void }

const PANE = 'octet-question'
const HOW = 'Type a number and press Enter.'
// The host puts a dropped prompt back in the box a moment later, and later still on a busy machine.
const RESTORE_MS = [100, 600]

let open: Open | undefined

function numberOf(answer: Answer, place: number): string {
  return String(answer.number ?? place + 1)
}

function indexOf(question: Question, typed: string): number | undefined {
  const index = question.choices.findIndex((answer, place) => typed.trim() === numberOf(answer, place))
  return index < 0 ? undefined : index
}

function lines({ text, choices }: Question): string[] {
  return [text, ...choices.map((answer, place) => `  ${numberOf(answer, place)}. ${answer.label}`)]
}

/** For a question that follows the user's own prompt or command. It takes the keyboard, and Escape gives no choice. */
export async function askInPane($: EngineInterface, question: Question): Promise<Answer | undefined> {
  open?.close(undefined)
  const asked: Open = { question, isInPane: true, close: index => void $.ui.close({ id: PANE, value: index ?? null }) }
  open = asked
  // Or the host would show the pane as it last drew it.
  $.ui.invalidate('ui.render')
  const rows = question.choices.length + 6
  const pane = await $.ui.open({ id: PANE, title: 'Octet', focus: true, closeOnEscape: true, wait: true, rows }).finally(() => {
    if (open === asked) open = undefined
  })
  if (!pane.isPlaced) throw new Error(pane.reason)
  return typeof pane.value === 'number' ? question.choices[pane.value] : undefined
}

/** For a question that comes by itself, which gets no pane in a narrow terminal. The keyboard stays with the prompt box, so a draft goes on undisturbed. */
export function askAbovePrompt($: EngineInterface, question: Question): Promise<Answer | undefined> {
  open?.close(undefined)
  return new Promise(resolve => {
    const close = (index: number | undefined) => {
      open = undefined
      $.ui.invalidate('ui.render')
      resolve(index === undefined ? undefined : question.choices[index])
    }
    open = { question, isInPane: false, close }
    $.ui.invalidate('ui.render')
  })
}

/** A question that is closed without an answer counts as refused. */
export function orRefusal(question: Question, answer: Answer | undefined): Answer {
  const given = answer ?? question.choices.find(({ refusal }) => refusal !== undefined)
  if (given === undefined) throw new Error('unanswered')
  return given
}

/** Closes the question with no choice, if it is still open. */
export function withdraw(question: Question) {
  if (open?.question === question) open.close(undefined)
}

function submit($: EngineInterface, typed: string) {
  if (open === undefined || typed.trim() === '') return
  const index = indexOf(open.question, typed)
  if (index === undefined) $.ui.log(`Not sent, since a question is open: ${typed}`)
  else open.close(index)
}

async function takeOutOfTheBox($: EngineInterface, typed: string) {
  const { text } = await $.prompt.read()
  // oxlint-disable-next-line unicorn/no-array-fill-with-reference-type -- The prompt is no array.
  if (text.trim() === typed.trim()) await $.prompt.fill({ text: '' })
}

export function registerQuestion(on: On) {
  on('ui.render', { component: 'Pane', requestId: 'octet-question' }, ($, e, next) => {
    if (open === undefined) return next(e)
    const { Box, Input, Text } = $.ui.resolve(e)
    return (
      <Box flexDirection="column">
        {lines(open.question).map(line => <Text>{line}</Text>)}
        <Text dimColor>{e.props.isFocused ? `${HOW} Esc cancels.` : 'Press Ctrl+X and then Tab to answer.'}</Text>
        <Input key="number" label="Number" autoFocus onSubmit={typed => submit($, typed)} />
      </Box>
    )
  })

  on('ui.render', { component: 'AbovePrompt' }, ($, e, next) => {
    if (open === undefined || open.isInPane) return next(e)
    const { Box, Text } = $.ui.resolve(e)
    return (
      <Box flexDirection="column">
        {lines(open.question).map(line => <Text>{line}</Text>)}
        <Text dimColor>{HOW}</Text>
      </Box>
    )
  })

  on('prompt.submit', { text: /^\s*\d\s*$/ }, ($, e, next) => {
    const index = open === undefined ? undefined : indexOf(open.question, e.text)
    if (open === undefined || index === undefined) return next(e)
    const label = open.question.choices[index]?.label
    open.close(index)
    for (const delay of RESTORE_MS) $.clock.after(delay, () => void takeOutOfTheBox($, e.text))
    return { drop: `You chose: ${label}` }
  })
}
