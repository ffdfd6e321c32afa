"""The command line. A command's module is imported only when it is called."""

import argparse
import gc
import os
import sys
from importlib import import_module
from typing import NoReturn

from docpipes import __version__
from docpipes.cli.options import local_path, location, secret_lines
from pipes_core.errors import DocpipesError, describe
from pipes_core.redaction import without_secrets

_FORMATS = "markdown|text|json|xhtml|chunks|events|tika"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {without_secrets(message)} (see `{self.prog} --help`)\n")


def main() -> NoReturn:
    arguments = _parser().parse_args()
    status = 0
    try:
        if arguments.command in ("parse", "detect", "serve") or (arguments.command == "run" and not arguments.watch):
            from pipes_core.supervisor.launch import launch_ahead

            launch_ahead(for_many_files=arguments.command == "run")
        gc.disable()  # imports make no garbage, and what they make need never be looked at again
        command = import_module(f"docpipes.cli.{arguments.command}")
        gc.freeze()
        gc.enable()
        status = command.main(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (DocpipesError, OSError) as error:
        print(f"docpipes: {describe(error)}", file=sys.stderr)
        status = 2
    except KeyboardInterrupt:
        status = 2
    sys.exit(status)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="docpipes",
        description="Turn files into text and structure, in sandboxed workers, and account for every one.",
        epilog="Exit status: 0 all well; 1 a document is partial or failed; 2 could not run or finish.",
    )
    parser.add_argument("--version", action="version", version=f"docpipes {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")

    parse = command("parse", "print one document")
    parse.add_argument("file", metavar="FILE", type=local_path, help="a path, or - for standard input")
    parse.add_argument("--format", default="markdown", metavar=_FORMATS, help="default: markdown")
    parse.add_argument("--name", help="a file name, as a hint for detection")
    parse.add_argument("--page-marks", action="store_true", help="in Markdown, mark where pages and slides begin")
    _add_parse_settings(parse)

    detect = command("detect", "print each file's type, size and SHA-256, without parsing it")
    detect.add_argument("files", metavar="FILE", type=local_path, nargs="+", help="a path, or - for standard input")
    detect.add_argument("--json", action="store_true", help="print JSON Lines")

    run = command("run", "parse a folder or bucket into an output, or run a job file; running again resumes")
    run.add_argument("source", metavar="SOURCE|JOB.yaml", type=location)
    run.add_argument(
        "output", metavar="OUTPUT", type=location, nargs="?", help="here and for SOURCE, '${NAME}' reads a variable"
    )
    run.add_argument("--format", metavar=_FORMATS, help="default: json")
    run.add_argument("--workers", metavar="N", help="default: one for each core")
    run.add_argument("--page-marks", action="store_true", help="in Markdown, mark where pages and slides begin")
    _add_parse_settings(run)
    run.add_argument("--include", action="append", metavar="GLOB", help="take only these in this run; may be repeated")
    run.add_argument("--exclude", action="append", metavar="GLOB", help="leave these out of this run; may be repeated")
    run.add_argument("--follow-links", action="store_const", const=True, help="follow symbolic links")
    run.add_argument("--unpack", action="store_const", const=True, help="also write embedded documents' bytes")
    run.add_argument("--detect-only", action="store_const", const=True, help="give only type, size and SHA-256")
    run.add_argument("--watch", action="store_true", help="keep running, and follow changes")
    run.add_argument(
        "--listen", metavar="[HOST:]PORT", help="with --watch: serve probes and /metrics; default host: loopback"
    )
    run.add_argument("--dry-run", action="store_true", help="say what would be added, changed and deleted")
    run.add_argument(
        "--retry", action="append", metavar="REASON", help="redo files with this reason or outcome, or all"
    )
    run.add_argument("--confirm-deletes", action="store_true", help="delete outputs even if many files have vanished")
    run.add_argument("--overwrite", action="store_true", help="replace outputs even if this job did not write them")
    run.add_argument(
        "--permissions", metavar="MODE", help="of new files, such as 644; default: no more than the source"
    )

    status = command("status", "tell what has become of a job's files; works during a run")
    status.add_argument("job", metavar="OUTPUT|JOB.yaml", type=location)
    status.add_argument("--json", action="store_true", help="print JSON")
    view = status.add_mutually_exclusive_group()
    view.add_argument("--problems", action="store_true", help="list the files that are partial or failed, or need OCR")
    view.add_argument("--all", action="store_true", help="list every file")
    view.add_argument("--file", metavar="KEY", help="tell what happened to one file")
    view.add_argument("--html", metavar="PAGE", nargs="?", const="docpipes-report.html", help="write a report page")

    search = command("search", "print the passages in a job's SQL or OpenSearch output that best answer a question")
    search.add_argument("job", metavar="JOB.yaml|OUTPUT", type=location, help="an output alone is searched by words")
    search.add_argument("question", metavar="QUESTION", nargs="+", help='any words; "a phrase" goes in double quotes')
    search.add_argument("--limit", type=int, default=5, metavar="N", help="default: 5")
    search.add_argument("--by", choices=("words", "meaning"), help="default: both, if the job has `embeddings`")
    search.add_argument("--output", metavar="NAME", help="which of the job's `emitters`; default: the first that can")
    search.add_argument("--json", action="store_true", help="print JSON Lines")

    serve = command("serve", "serve HTTP, with Apache Tika's API beside ours, and gRPC")
    serve.add_argument(
        "job",
        metavar="JOB.yaml",
        type=local_path,
        nargs="?",
        help="limits, fetchers, emitters and the `server` section",
    )
    serve.add_argument("--http", metavar="[HOST:]PORT", help="default: 127.0.0.1:9998")
    serve.add_argument("--grpc", metavar="[HOST:]PORT", help="default: 127.0.0.1:50052")
    serve.add_argument("--workers", metavar="N", help="default: one for each core")
    serve.add_argument(
        "--insecure", action="store_true", help="allow other addresses than loopback with no token or mutual TLS"
    )
    serve.add_argument("--token-file", type=secret_lines, metavar="FILE", help="the token that clients must send")
    _add_parse_settings(serve)

    convert = command("convert", "print the job that a configuration of Apache Tika Pipes stands for, as YAML")
    convert.add_argument("config", metavar="tika-config.json", type=local_path)
    convert.add_argument("--serve", action="store_true", help="the job of `serve`: every emitter, and no source")

    command("doctor", "show the sandbox, parsers, plugins and missing extras")
    return parser


def _add_parse_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--password", dest="passwords", action="append", metavar="P", help="may be repeated")
    parser.add_argument(
        "--password-file",
        dest="passwords",
        action="extend",
        type=secret_lines,
        metavar="FILE",
        help="passwords, one on each line; unlike --password, hidden from the process list",
    )
    parser.add_argument("--charset", metavar="NAME", help="for text that does not declare its own; default: a guess")
    for flag, mode, meaning in (
        ("--ocr", "auto", "read scans and the text in pictures, which is the default"),
        ("--no-ocr", "off", "leave them unread, with the reason needs_ocr"),
        ("--force-ocr", "force", "read every PDF page by OCR, in place of its own text"),
    ):
        parser.add_argument(flag, dest="ocr", action="store_const", const=mode, help=meaning)
    parser.add_argument(
        "--detect-language",
        action=argparse.BooleanOptionalAction,
        help="find each document's language from its text; default: for rows and chunks",
    )
    parser.add_argument(
        "--omit",
        action="extend",
        type=lambda roles: roles.replace(",", " ").split(),
        metavar="ROLES",
        help="leave out blocks with these roles, such as navigation,header,footer",
    )
    parser.add_argument("--timeout", metavar="TIME", help="for one document, such as 2m; default: 1h")
    parser.add_argument("--memory", metavar="SIZE", help="for one worker, such as 1GiB; default: 2GiB")
