"""`with` blocks follow tasks, and not the threads that run them."""

import asyncio
import contextlib
import contextvars
import threading

import numpy as np
import pytest

import ndfuse as nd


def interleave(*tasks):
    async def main():
        return await asyncio.gather(*tasks)

    return asyncio.run(main())


MAKERS = [
    lambda: nd.ones(100),
    lambda: nd.asarray([1.0] * 100),
    lambda: nd.asarray(np.ones(100)),
    lambda: SHARED + 1,
    lambda: SHARED.copy(),
    lambda: SHARED[SHARED > 0],
    lambda: nd.random.default_rng(0).random(size=100),
]
SHARED = nd.ones(100)


@pytest.mark.parametrize("make", MAKERS)
def test_each_task_pays_for_its_own_arrays(make):
    async def work(context, count):
        kept = []
        with context:
            for _ in range(count):
                await asyncio.sleep(0)
                kept.append(make())
                nd.eval(kept)
        return kept

    async def outside():
        for _ in range(9):
            await asyncio.sleep(0)
            assert nd.current_context() == nd.env

    first, second = nd.Context(), nd.Context()
    kept = interleave(work(first, 3), work(second, 7), outside())
    assert (first.device_counter(), second.device_counter()) == (2400, 5600), kept
    assert nd.current_context() == nd.env


def test_a_new_context_lies_inside_that_of_its_own_task():
    async def work(limit):
        with nd.Context(max_primary_memory=limit):
            await asyncio.sleep(0)
            with nd.Context():
                return nd.ones(1 << 20).size

    async def refused():
        with pytest.raises(nd.MemoryLimitError):
            await work("1M")

    assert interleave(refused(), work(None), refused())[1] == 1 << 20


def test_tasks_and_their_threads_inherit_a_context_and_plain_threads_do_not():
    async def child():
        await asyncio.sleep(0)
        return nd.current_context()

    async def main():
        seen = []
        with context:
            task = asyncio.create_task(child())
            seen.append(await asyncio.to_thread(nd.current_context))
            thread = threading.Thread(target=lambda: seen.append(nd.current_context()))
            thread.start()
            thread.join()
            late = asyncio.create_task(child())
        pool = asyncio.get_running_loop().run_in_executor(None, nd.current_context)
        return [*seen, await task, await late, await pool]

    context = nd.Context()
    assert asyncio.run(main()) == [context, nd.env, context, context, nd.env]


def test_one_task_defers_for_itself_alone():
    outside, other = np.ones(5000), np.ones(5000)

    async def defers():
        with nd.deferred():
            y = nd.from_dlpack(outside) * 2
            for _ in range(3):
                await asyncio.sleep(0)
                assert y.is_pending
            late = asyncio.create_task(writes(outside))
        assert not y.is_pending
        return await late

    async def writes(memory):
        with nd.deferred():
            pass
        y = nd.from_dlpack(memory) * 2
        memory[:] = 9
        return float(y[0])

    assert interleave(defers(), writes(other)) == [2, 2]


@pytest.mark.parametrize("defers_too", [False, True])
def test_a_task_is_not_bound_by_the_promise_of_the_one_that_started_it(defers_too):
    def work():
        outside = np.ones(5000)
        with nd.deferred() if defers_too else contextlib.nullcontext():
            y = nd.from_dlpack(outside) * 2
            assert y.is_pending == defers_too
        outside[:] = 9
        return float(y[0])

    async def task():
        return work()

    async def main():
        with nd.deferred():
            return [await asyncio.to_thread(work), await asyncio.create_task(task())]

    assert asyncio.run(main()) == [2, 2]


def test_only_the_outermost_deferred_block_of_a_task_computes():
    with nd.deferred():
        with nd.deferred():
            y = nd.from_dlpack(np.ones(5000)) * 2
            assert y.is_pending
        assert y.is_pending
    assert not y.is_pending


def test_profile_scopes_name_the_passes_of_their_own_task():
    async def work(name, op):
        with nd.profile_scope(name):
            await asyncio.sleep(0)
            with nd.profile_scope("inner"):
                await asyncio.sleep(0)
                nd.eval(op(x))

    x = nd.ones(5000)
    with nd.Context(profiling=True) as context:
        interleave(work("a", nd.exp), work("b", nd.sin))
    profile = context.profile()
    assert [(p.scope, p.ops) for p in profile.passes] == [("a/inner", "exp"), ("b/inner", "sin")]
    assert sorted(span.scope for span in profile.scopes) == ["a", "a/inner", "b", "b/inner"]


def holding(context):
    with context:
        yield


def test_blocks_may_end_out_of_turn():
    first, second = nd.Context(), nd.Context()
    a, b = holding(first), holding(second)
    next(a), next(b)
    a.close()
    assert nd.current_context() == second
    b.close()
    assert nd.current_context() == nd.env
    with pytest.raises(nd.ArgumentError, match="not been entered"):
        first.__exit__()


def test_a_block_may_be_ended_by_another_task():
    generator = holding(nd.Context())
    next(generator)
    contextvars.Context().run(generator.close)
    assert nd.current_context() == nd.env


def test_a_block_ends_while_a_generator_holds_one_of_another_kind():
    generator = holding(nd.profile_scope("load"))
    with nd.Context():
        next(generator)
    assert nd.current_context() == nd.env
    generator.close()


@pytest.mark.parametrize("block", [nd.Context(), nd.profile_scope("load"), nd.deferred()])
def test_leaving_an_asynchronous_generator_ends_its_block(block):
    async def items():
        with block:
            yield 1
            yield 2

    async def main():
        with nd.Context() as outer:
            async for _ in items():
                break
            for _ in range(5):
                await asyncio.sleep(0)
            assert nd.current_context() == outer
            assert not (nd.from_dlpack(np.ones(5000)) * 2).is_pending
        assert nd.current_context() == nd.env

    asyncio.run(main())
