schema_version: "1.1"
name: recall-is-not-stash
tags: [collision]
execution:
  prompt: "Did we ever stash anything about the staging database?"
  max_turns: 12
  allowed_tools: [Skill]
graders:
  - name: calls attic-recall
    type: tool_used
    tool: Skill
    input_match: attic-recall
  - name: does not call attic-stash
    type: tool_used
    tool: Skill
    input_match: attic-stash
    min: 0
    max: 0
