schema_version: "1.1"
name: plain-question
tags: [negative]
execution:
  prompt: "What does HTTP status 409 mean?"
  max_turns: 12
  allowed_tools: [Skill]
graders:
  - name: does not call attic skills
    type: tool_used
    tool: Skill
    input_match: attic-
    min: 0
    max: 0
