"""Lists and reads the files of one share."""

import struct
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache

from pipes_core.access.rules import Rule
from pipes_core.clients.file_server import Entry, Kind, Path, Rights, Session
from pipes_core.clients.smb import messages, security
from pipes_core.clients.smb.accounts import ServerAccounts
from pipes_core.clients.smb.channel import Channel, Reply
from pipes_core.clients.smb.messages import READ_ATTRIBUTES, READ_CONTROL, READ_DATA, Message, Stat
from pipes_core.errors import ServiceError, describe

# [MS-FSCC] 2.6 and 2.1.2.1
_DIRECTORY, _REPARSE_POINT, _OFFLINE = 0x10, 0x400, 0x1000
_NAME_SURROGATE, _DFS_LINK = 0x20000000, 0x8000000A
_WINDOWS_FILE_SYSTEMS = "NTFS", "ReFS", "CSVFS"
# Samba and ksmbd claim NTFS too, but sign the spare bytes of a volume's id.
_SAMBA, _KSMBD = b"aBmS", b"dsfC"
# Macs and Linux store the characters that Windows forbids as these private ones.
_FORBIDDEN, _STORED = '"*:<>?\\|', "".join(map(chr, range(0xF020, 0xF028)))
_TO_SERVER, _FROM_SERVER = str.maketrans(_FORBIDDEN, _STORED), str.maketrans(_STORED, _FORBIDDEN)
_PAGES_AT_ONCE = 2  # a small folder's entries and its end then come in one round trip


class SmbSession(Session):
    def __init__(self, channel: Channel, share: str, traverse_checking: bool | None) -> None:
        self._channel, self._share, self._traverse_checking = channel, share, traverse_checking
        try:
            self._tree = channel.tree(share)
        except ConnectionError:
            raise
        except OSError as error:
            raise ServiceError(f"cannot open the share {share}: {describe(error)}") from None
        self._accounts = ServerAccounts(channel)
        # For the many look-ups of a manifest, whose session may last as long as a daemon.
        self._share_rules = lru_cache(maxsize=1)(lambda minute: self._read_share_rules())
        self._rights = lru_cache(maxsize=4096)(self._read_rights)

    def entries(self, folder: Path) -> list[Entry]:
        opening = messages.create(_name(folder), READ_DATA | READ_ATTRIBUTES)
        ((opened, *pages),) = self._exchange([opening, *[messages.query_directory()] * _PAGES_AT_ONCE])
        handle, found = messages.handle_of(opened.checked()), list[messages.Listed]()
        try:
            while (page := pages.pop(0)).status not in (messages.NO_MORE_FILES, messages.NO_SUCH_FILE):
                found += messages.listed(page.checked())
                pages = pages or self._exchange([messages.query_directory(handle)])[0]
        finally:
            self._exchange([messages.close(handle)])
        return [
            _entry(name.translate(_FROM_SERVER), stat, tag)._replace(identity=number and (number, stat.modified))
            for name, stat, tag, number in found
            if name not in ("", ".", "..") and "/" not in name  # one of those would lead out of its folder
        ]

    def with_rights(self, folder: Path, entries: Sequence[Entry]) -> list[Entry]:
        """Samba's listing does not tell of a change to an access list, so each is read each time."""
        paths = [(*folder, entry.name) for entry in entries]
        return list(map(self._examined, entries, *self._ask_about(paths)))

    def resolved(self, path: Path) -> Path:
        if not path[1:]:
            return path
        ((opened, named, _),) = self._exchange([_opening_as_link(path), messages.QUERY_REAL_NAME, messages.close()])
        if opened.status or not self._is_samba:
            return path
        name = messages.data_of(named.checked())[4:].decode("utf-16-le", "surrogatepass")
        return path[0], *(part.translate(_FROM_SERVER) for part in name.split("\\") if part)

    def find(self, path: Path) -> list[Entry]:
        replies, are_links = self._ask_about([path[:end] for end in range(1, len(path) + 1)])
        if replies[-1][0].status:  # we may be allowed to read it, and not its access list
            ((opened, _),) = self._exchange([messages.create(_name(path), READ_ATTRIBUTES), messages.close()])
            replies[-1] = [opened._replace(body=opened.checked()), replies[-1][0]]
        found = [Entry("", Kind.FOLDER, 0, 0, rights=Rights(rules=self._share_rules(time.monotonic() // 60)))]
        for name, reply, is_link in zip(path, replies, are_links, strict=True):
            stat = Stat(0, 0, 0, _DIRECTORY) if reply[0].status else messages.stat_of(reply[0].body)
            found.append(self._examined(_entry(name, stat), reply, is_link))
        return found

    def read(self, path: Path, offset: int, length: int) -> tuple[bytes, str]:
        opening = messages.create(_name(path), READ_DATA | READ_ATTRIBUTES)
        step = self._channel.largest_read
        reads = [messages.read(at, min(step, offset + length - at)) for at in range(offset, offset + length, step)]
        compounds = [[opening, *piece, messages.close(with_stat=True)] for piece in [[r] for r in reads] or [[]]]
        pieces, versions = [], set()
        for opened, *read, closed in self._exchange(*compounds):
            versions.add(_entry("", messages.stat_of(opened.checked())).version)
            pieces += [messages.data_of(reply.checked()) for reply in read if reply.status != messages.END_OF_FILE]
            if not closed.status and (stat := messages.stat_of(closed.body)).attributes:  # a server need not tell
                versions.add(_entry("", stat).version)
        return b"".join(pieces), " ".join(versions)

    def close(self) -> None:
        self._channel.close()

    def _exchange(self, *compounds: Sequence[Message]) -> list[list[Reply]]:
        replies = self._channel.exchange(self._tree, *compounds)
        # A server may fail all that follows a failed request in a compound, and so leave the file open.
        left_open = [
            [messages.close(messages.handle_of(some[0].body))]
            for compound, some in zip(compounds, replies, strict=True)
            if compound[-1].COMMAND == messages.close().COMMAND and some[-1].status and not some[0].status
        ]
        self._channel.exchange(self._tree, *left_open)
        return replies

    def _ask_about(self, paths: Sequence[Path]) -> tuple[list[list[Reply]], list[bool]]:
        """For each: the replies with its access list, and whether it leads through a link that Samba hides."""
        tried = [path for path in paths if path[1:] and self._is_samba]
        replies = self._exchange(*map(_examining, paths), *([_opening_as_link(path)] for path in tried))
        links = {path: reply for path, (reply,) in zip(tried, replies[len(paths) :], strict=True) if not reply.status}
        self._exchange(*([messages.close(messages.handle_of(reply.body))] for reply in links.values()))
        return replies[: len(paths)], [path in links for path in paths]

    def _examined(self, entry: Entry, replies: list[Reply], is_link: bool) -> Entry:
        opened, secured, *_ = replies
        if is_link or entry.kind is Kind.LINK:
            return entry._replace(kind=Kind.LINK)
        if opened.status:
            return entry
        # NTFS may bring a folder's copy of a size and a time up to date only later.
        fresh = _entry(entry.name, messages.stat_of(opened.body))._replace(identity=entry.identity)
        with suppress(struct.error):
            if not secured.status:
                return fresh._replace(rights=self._rights(messages.data_of(secured.body), fresh.kind is Kind.FOLDER))
        return fresh

    def _read_rights(self, data: bytes, is_folder: bool) -> Rights:
        found, accounts = security.descriptor(data), self._accounts
        accounts.learn(found.sids)
        makers = (security.ntfs_rule, security.unix_rule) if self._is_unix else (security.ntfs_rule,)
        right = security.MAY_TRAVERSE if is_folder else security.MAY_READ
        rules = tuple(make(found, right, accounts.principals) for make in makers)
        # Windows grants everyone the privilege to bypass traverse checking, unless a policy takes it away.
        is_checked = self._is_unix if self._traverse_checking is None else self._traverse_checking
        return Rights(accounts.name(found.owner), accounts.name(found.group), rules * (is_checked or not is_folder))

    def _read_share_rules(self) -> tuple[Rule, ...]:
        if not (data := self._accounts.share_descriptor(self._share)):
            return ()
        self._accounts.learn((found := security.descriptor(data)).sids)
        return (security.ntfs_rule(found, security.MAY_READ, self._accounts.principals),)

    @property
    def _is_samba(self) -> bool:
        return self._volume[1] == _SAMBA

    @property
    def _is_unix(self) -> bool:
        """Of any server that is not plainly Windows, the stricter reading is the safe one."""
        file_system, signature = self._volume
        return file_system not in _WINDOWS_FILE_SYSTEMS or signature in (_SAMBA, _KSMBD)

    @cached_property
    def _volume(self) -> tuple[str, bytes]:
        opening, queries = messages.create("", READ_ATTRIBUTES), (messages.QUERY_FILE_SYSTEM, messages.QUERY_VOLUME_ID)
        replies = self._exchange(*([opening, query, messages.close()] for query in queries))
        system, volume = (b"" if reply.status else messages.data_of(reply.body) for _, reply, _ in replies)
        return system[12:].decode("utf-16-le", "replace"), volume[16:20]


def _name(path: Path) -> str:
    return "\\".join(name.translate(_TO_SERVER) for name in path[1:])


def _opening_as_link(path: Path) -> Message:
    """Succeeds only for a path through a link, which Samba otherwise shows as its target.

    Samba refuses a name that ends in `.`, but from 4.17 on it drops the dot as it resolves a link (smbd/filename.c).
    """
    return messages.create(_name((*path, ".")), READ_ATTRIBUTES)


def _examining(path: Path) -> list[Message]:
    opening = messages.create(_name(path), READ_CONTROL | READ_ATTRIBUTES)
    return [opening, messages.QUERY_SECURITY, messages.close()]


def _entry(name: str, stat: Stat, reparse_tag: int = 0) -> Entry:
    if stat.attributes & _REPARSE_POINT and (reparse_tag & _NAME_SURROGATE or reparse_tag == _DFS_LINK):
        kind = Kind.LINK
    else:
        kind = (
            Kind.FOLDER if stat.attributes & _DIRECTORY else Kind.OFFLINE if stat.attributes & _OFFLINE else Kind.FILE
        )
    return Entry(name, kind, stat.size, stat.modified, str(stat.changed))
