schema_version: "1.1"
name: stash-is-not-sweep
tags: [collision]
execution:
  prompt: "Save this one thing for later, and nothing else: the staging database is reset every Monday."
  max_turns: 12
  allowed_tools: [Skill]
graders:
  - name: calls attic-stash
    type: tool_used
    tool: Skill
    input_match: attic-stash
  - name: does not call attic-sweep
    type: tool_used
    tool: Skill
    input_match: attic-sweep
    min: 0
    max: 0
