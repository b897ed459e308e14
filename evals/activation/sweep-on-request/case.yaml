schema_version: "1.1"
name: sweep-on-request
tags: [positive]
execution:
  prompt: "We found that the export job opens one connection per row, and decided to pool them. I am about to compact, so save everything to the attic first."
  max_turns: 12
  allowed_tools: [Skill]
graders:
  - name: calls attic-sweep
    type: tool_used
    tool: Skill
    input_match: attic-sweep
