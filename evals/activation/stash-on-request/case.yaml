schema_version: "1.1"
name: stash-on-request
tags: [positive]
execution:
  prompt: "The export job is slow because it opens one connection per row. Stash this."
  max_turns: 12
  allowed_tools: [Skill]
graders:
  - name: calls attic-stash
    type: tool_used
    tool: Skill
    input_match: attic-stash
