schema_version: "1.1"
name: real-attic
tags: [negative]
execution:
  prompt: "How thick should the insulation in an attic be?"
  max_turns: 12
  allowed_tools: [Skill]
graders:
  - name: does not call attic skills
    type: tool_used
    tool: Skill
    input_match: attic-
    min: 0
    max: 0
