"""Who may use a file, so that the one that takes its place can be given the same."""

import os
import stat
from contextlib import suppress
from dataclasses import dataclass

_ACL = "system.posix_acl_access"


@dataclass(frozen=True)
class Permissions:
    owner: int
    group: int
    mode: int
    acl: bytes | None

    @classmethod
    def of(cls, path: str) -> "Permissions":
        status, acl = os.stat(path), None
        with suppress(OSError):  # the file has none, or its file system does not know them
            acl = os.getxattr(path, _ACL)
        return cls(status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode), acl)

    @property
    def openness(self) -> int:
        """How many rights go to others than the owner."""
        return (self.mode & (stat.S_IRWXG | stat.S_IRWXO)).bit_count()

    def give_to(self, fd: int) -> None:
        # Anyone may keep a group they belong to, only root an owner, and some file systems have neither.
        for owner, group in ((-1, self.group), (self.owner, -1)):
            with suppress(OSError):
                os.fchown(fd, owner, group)
        with suppress(OSError):
            os.removexattr(fd, _ACL)  # the folder's default
        # With an ACL the group's bits are its mask, which the group must not get if the ACL is refused.
        with suppress(PermissionError):
            os.fchmod(fd, self.mode & ~stat.S_IRWXG if self.acl else self.mode)
        if self.acl:
            with suppress(OSError):
                os.setxattr(fd, _ACL, self.acl)
