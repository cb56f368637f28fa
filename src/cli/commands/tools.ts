import { type Command, Option } from 'commander'
import type { ToolCallView, ToolView } from '../../api/tools.ts'
import { oneOf } from '../../core/errors.ts'
import { formatUsd } from '../../core/money.ts'
import { toolPath } from '../api-paths.ts'
import { type ApiKeyFlags, apiKeyOf, json, list, number } from '../flags.ts'
import { print, suggestedCommand, table } from '../output.ts'
import { callApi, listAction, removeAction } from '../session.ts'

interface ToolFlags extends ApiKeyFlags {
  price?: number
}

function toolFields(flags: ToolFlags): object {
  const { price, apiKeyEnv, ...sameNames } = flags
  return { ...sameNames, apiKey: apiKeyOf(flags), pricePerCallUsd: price }
}

function toolTable(tools: ToolView[]): string {
  const rows = tools.map(({ id, kind, pricePerCallUsd, local, functions }) => {
    const names = functions.map(({ name }) => name)
    return [id, kind, formatUsd(pricePerCallUsd), local ? 'yes' : 'no', kind === 'mcp' ? oneOf(names, 6) : '']
  })
  return table(['Tool', 'Kind', '>A call', 'Local', 'Functions'], rows)
}

function withToolFlags(command: Command): Command {
  return command
    .option('--url <url>', "its address (Tavily's is known)")
    .option('--api-key-env <variable>', 'the environment variable that holds its key')
    .option('--api-key <key>', "its key; --api-key-env keeps it out of your shell's history")
    .option('--price <usd>', 'what one call costs', number)
    .option('--local', 'an MCP server that you run, and that sends nothing on')
    .option('--no-local', 'an MCP server that localOnly rules out')
    .option('--only <name...>', "offer only these of an MCP server's tools", list)
}

async function add(id: string, flags: ToolFlags): Promise<void> {
  const tool = await callApi<ToolView>('POST', '/v1/tools', { id, ...toolFields(flags) })
  const example = tool.kind === 'mcp' ? `'{}' --name ${tool.functions[0]?.name}` : `'{"query": "Lisbon"}'`
  print(tool, `${toolTable([tool])}\n\nTry it: ${suggestedCommand(`tools call ${id} ${example}`)}`)
}

async function change(id: string, flags: ToolFlags): Promise<void> {
  const tool = await callApi<ToolView>('PATCH', toolPath(id), toolFields(flags))
  print(tool, toolTable([tool]))
}

async function call(id: string, args: unknown, { name }: { name?: string }): Promise<void> {
  const result = await callApi<ToolCallView>('POST', `${toolPath(id)}/call`, { name, arguments: args })
  const facts = `It took ${result.latencyMs} ms, and its cost is ${formatUsd(result.costUsd)}.`
  print(result, `${result.content}\n\n${facts}`)
  if (result.failed) process.exitCode = 1
}

export function addToolsCommands(program: Command): void {
  const tools = program
    .command('tools')
    .description('register, list, change, try and remove search services and MCP servers')

  tools
    .command('list', { isDefault: true })
    .description('list the built-in and the registered tools')
    .action(listAction('/v1/tools', toolTable))

  const kind = new Option('--kind <kind>', 'what is at its address').choices(['tavily', 'searxng', 'mcp'])
  withToolFlags(tools.command('add <id>').description('register a tool'))
    .addOption(kind.makeOptionMandatory())
    .action(add)

  withToolFlags(tools.command('change <id>'))
    .description("change the settings that are given, and read an MCP server's tools again")
    .action(change)

  tools
    .command('call <id>')
    .description('call a tool as a model would')
    .argument('[arguments]', 'a JSON object', json)
    .option('--name <function>', 'which function, where an MCP server has several')
    .action(call)

  tools.command('remove <id>').description('remove a tool; its calls stay').action(removeAction(toolPath))
}
