"""Who may read a local file, by its mode, its POSIX ACL and those of the folders above it."""

import errno
import os
import stat
import struct
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple

from pipes_core.access.accounts import Accounts
from pipes_core.access.rules import (
    ENTER,
    EVERYONE,
    GROUP,
    NOBODY,
    READ,
    USER,
    Access,
    Rule,
    Rules,
    added,
    mode_rule,
    owner_rule,
    posix_rule,
    readers,
)
from pipes_core.mounts import Mounts

_POSIX_ACL = "system.posix_acl_access"
_OTHER_ACLS = frozenset({"system.nfs4_acl", "system.nfs4_acl_xdr", "system.richacl", "security.NTACL"})
_OWNER, _NAMED_USER, _OWNING_GROUP, _NAMED_GROUP, _MASK, _OTHERS = 0x1, 0x2, 0x4, 0x8, 0x10, 0x20  # linux/posix_acl.h
_UNREADABLE = b"?"
# Any other, such as a mounted SMB share, may make its modes up.
_REAL_MODES = frozenset(
    {"bcachefs", "btrfs", "ceph", "erofs", "ext2", "ext3", "ext4", "f2fs", "jfs", "lustre", "nfs", "nfs4"}
    | {"overlay", "ramfs", "rootfs", "squashfs", "tmpfs", "xfs", "zfs"}
)


class Way(NamedTuple):
    """What it takes to get into a folder."""

    rules: Rules = frozenset()
    closed: str = ""
    """Each rule in turn. An output file may have to follow a change that a folder above it hides from `rules`."""

    def through(self, rule: Rule) -> "Way":
        closing = added(frozenset(), rule)
        return Way(self.rules | closing, f"{self.closed}{rule}") if closing else self


class LocalAccess:
    """For one listing or one commit, since it remembers folders and accounts."""

    def __init__(self, trust_modes: bool = False, common: str | None = None) -> None:
        """The folder `common`, and those above it, are left out of account."""
        self.accounts = Accounts()
        self._trust_modes = trust_modes
        self._common = os.path.join(common, "") if common else ""
        self._has_real_modes: dict[int, bool] = {}
        self._folders: dict[str, Way] = {}
        self._real_folders: set[str] = set()
        self._access = lru_cache(maxsize=4096)(self._work_out)

    def of_path(self, path: str, info: os.stat_result, right: int = READ) -> Access:
        """Through a link, it is the target's folders that count."""
        real = os.path.realpath(path) if os.path.islink(path) else path
        return self.of_file(real, info, self.of_folder(os.path.dirname(real)), right)

    def of_file(self, path: str, info: os.stat_result, above: Way, right: int = READ) -> Access:
        return self._access(info.st_mode, info.st_uid, info.st_gid, self._acl(path, info), above, right)

    def of_folder(self, path: str) -> Way:
        unknown, folder = [], path if path in self._folders else self._real_path(path)
        while folder not in self._folders and not self._common.startswith(os.path.join(folder, "")):
            unknown.append(folder)
            if folder == (folder := os.path.dirname(folder)):
                break
        way = self._folders.get(folder, Way())
        for folder in reversed(unknown):
            try:
                way = self.inside(folder, os.stat(folder), way)
            except OSError:
                way = way.through(NOBODY)
            self._folders[folder] = way
        return self._folders.setdefault(path, way)

    def inside(self, folder: str, info: os.stat_result, above: Way) -> Way:
        return above.through(self._rule(info.st_mode, info.st_uid, info.st_gid, self._acl(folder, info), ENTER))

    def _real_path(self, folder: str) -> str:
        """`realpath` looks at every folder above, which on the way down a deep tree takes cubic time."""
        parent, name = os.path.split(folder)
        is_plain = parent in self._real_folders and name not in ("", ".", "..") and not os.path.islink(folder)
        real = folder if is_plain else os.path.realpath(folder)
        self._real_folders.add(real)
        return real

    def _work_out(self, mode: int, uid: int, gid: int, acl: bytes, above: Way, right: int) -> Access:
        way = above.through(self._rule(mode, uid, gid, acl, right))
        names = self.accounts.user_name(uid), self.accounts.group_name(gid)
        return Access.of(*names, readers(way.rules, self.accounts), grounds=way.closed)

    def _rule(self, mode: int, uid: int, gid: int, acl: bytes, right: int) -> Rule:
        owner, group = self.accounts.user_name(uid), self.accounts.group_name(gid)
        if acl in (b"", _UNREADABLE):
            rule = mode_rule(mode, owner, group, right)
            return owner_rule(rule) if acl and not stat.S_ISDIR(mode) else rule
        entries = list(struct.iter_unpack("<HHI", acl[4:]))
        mask = next((bits for tag, bits, _ in entries if tag == _MASK), right)
        found = []
        for tag, bits, number in entries:
            if tag in (_OWNER, _NAMED_USER):
                principal = USER + (owner if tag == _OWNER else self.accounts.user_name(number))
            elif tag in (_OWNING_GROUP, _NAMED_GROUP):
                principal = GROUP + (group if tag == _OWNING_GROUP else self.accounts.group_name(number))
            else:
                principal = EVERYONE
            if tag != _MASK:
                found.append((principal, (bits if tag in (_OWNER, _OTHERS) else bits & mask) & right == right))
        return posix_rule(found)

    def _acl(self, path: str, info: os.stat_result) -> bytes:
        """Empty if the mode tells all."""
        if not (self._has_real_modes.get(info.st_dev) or self._learn_of_device(path, info.st_dev)):
            return _UNREADABLE
        try:
            if not (names := _attribute_names(path)):
                return b""
            if not (self._trust_modes or _OTHER_ACLS.isdisjoint(names)):
                return _UNREADABLE
            return os.getxattr(path, _POSIX_ACL) if _POSIX_ACL in names else b""
        except OSError as error:
            return b"" if error.errno in (errno.ENOTSUP, errno.ENODATA) else _UNREADABLE

    def _learn_of_device(self, path: str, device: int) -> bool:
        if device not in self._has_real_modes:
            self._has_real_modes[device] = self._trust_modes or self._mounts.holding(path).kind in _REAL_MODES
        return self._has_real_modes[device]

    @cached_property
    def _mounts(self) -> Mounts:
        return Mounts()


_attribute_names: Callable[[str], list[str]] = getattr(os, "listxattr", lambda path: [])
