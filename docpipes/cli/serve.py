"""`docpipes serve`"""

import asyncio
import logging
import resource
import sys
from argparse import Namespace
from contextlib import AbstractAsyncContextManager
from dataclasses import replace

import msgspec

from docpipes.cli.options import given_settings
from docpipes.cli.run import on_stop_signals
from docpipes.job.loading import load_plan
from docpipes.job.plan import Plan
from docpipes.monitoring.log import LogHandler, log
from docpipes.server.access import addresses
from docpipes.server.service import Service
from pipes_core.address import Address
from pipes_core.registry import Registration


def main(arguments: Namespace) -> int:
    plan = _plan(arguments)
    wanted = addresses(plan.job.server)
    logging.basicConfig(handlers=[LogHandler()])
    # A request holds a socket and its spools, and the usual soft limit is 1,024.
    resource.setrlimit(resource.RLIMIT_NOFILE, resource.getrlimit(resource.RLIMIT_NOFILE)[1:] * 2)
    with Service(plan) as service:  # the zygote warms up while the protocols are imported
        servers = {name: _serving(name).load()(service, address) for name, address in wanted.items()}
        asyncio.run(_serve(service, servers))
    log("info", "stopped")
    return 0


def _serving(protocol: str) -> Registration:
    return Registration(f"docpipes.server.{protocol}:serving", "server", "docpipes")


async def _serve(service: Service, servers: dict[str, AbstractAsyncContextManager[Address]]) -> None:
    """A task for each protocol, so that they drain side by side."""
    loop = asyncio.get_running_loop()

    def drain() -> None:
        loop.call_soon_threadsafe(service.draining.set)

    async def serve(protocol: str) -> None:
        try:
            async with servers[protocol] as address:
                sys.stderr.write(f"Serving {protocol}{'s' if service.tls else ''}://{address}\n")
                await service.draining.wait()
        finally:
            service.draining.set()

    on_stop_signals(drain)
    for failure in filter(None, await asyncio.gather(*map(serve, servers), return_exceptions=True)):
        raise failure


def _plan(arguments: Namespace) -> Plan:
    """An address on the command line replaces both addresses of the job file."""
    plan = load_plan(arguments.job, given_settings(arguments), runnable=False, for_server=True)
    server = msgspec.structs.replace(plan.job.server, insecure=arguments.insecure or plan.job.server.insecure)
    if arguments.token_file:
        server = msgspec.structs.replace(server, token="\n".join(arguments.token_file).strip())
    if arguments.http or arguments.grpc:
        server = msgspec.structs.replace(server, http=arguments.http, grpc=arguments.grpc)
    return replace(plan, job=msgspec.structs.replace(plan.job, server=server))
