from assistant.strategies import direct

STRATEGIES = {"direct": direct.run}
DEEP = "direct"


async def run_strategy(name, turn, tools, evaluator):
    return await direct.run(turn)
