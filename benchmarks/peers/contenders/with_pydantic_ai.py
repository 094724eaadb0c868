"""pydantic-ai's `Agent`, with nothing stored and no approvals."""

from asyncio import to_thread

from job import JOB, serve
from peer_tools import INSTRUCTIONS, SEARCH_DESCRIPTION, SEARCH_HITS, toolbox
from pydantic_ai import Agent, Tool, ToolOutput
from pydantic_ai.capabilities import ToolSearch
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider


def model() -> OpenAIChatModel:
    return OpenAIChatModel("scripted", provider=OpenAIProvider(base_url=JOB["url"], api_key="none"))


async def weekly_report(files: list[str], week: str = "") -> str:
    return await to_thread(final[0].run, files=files, week=week or None)


writer = Agent(model())
box = toolbox(lambda prompt: writer.run_sync(prompt).output)
final = [tool for tool in box if tool.final]
search = ToolSearch(
    tools="all", max_results=SEARCH_HITS, tool_description=SEARCH_DESCRIPTION, parameter_description="Keywords"
)
agent = Agent(
    model(),
    instructions=INSTRUCTIONS,
    tools=[Tool.from_schema(tool.run, tool.name, tool.description, tool.schema) for tool in box if not tool.final],
    # An output function ends the run with its result, as LangChain's `return_direct` does.
    output_type=[str, *(ToolOutput(weekly_report, name=tool.name, description=tool.description) for tool in final)],
    capabilities=[search] if JOB["search"] else [],
)
serve(lambda request: agent.run_sync(request).output)
