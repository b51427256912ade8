"""Where references come from. These addresses, or else the operator's mirror, are all that is ever contacted."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from attributes.errors import InputError

MIRROR = "EPIGRAPH_REFERENCE_MIRROR"
UCSC = "https://hgdownload.soe.ucsc.edu/goldenPath/{ucsc}/database/"
ENCODE = "https://raw.githubusercontent.com/Boyle-Lab/Blacklist/61a04d2c5e49341d76735d485c61f0d1177d08a8/lists/"
ADDRESSES = {
    "genes": (UCSC + "ncbiRefSeqSelect.txt.gz", UCSC + "refGene.txt.gz"),
    "islands": (UCSC + "cpgIslandExt.txt.gz",),
    "gaps": (UCSC + "gap.txt.gz",),
    "blacklist": (ENCODE + "{assembly}-blacklist.v2.bed.gz",),
}
"""By role. The first that exists is taken."""
UCSC_NAMES = {"T2T": "hs1"}
SECONDS = 20
"""The longest silence of a source."""
MOST_BYTES = 200 * 2**20


class Absent(InputError):
    """The source has no such file."""


class Unreachable(InputError):
    """The source does not answer."""


@dataclass(frozen=True)
class Wanted:
    assembly: str
    upstream: str

    @property
    def name(self) -> str:
        return self.upstream.rpartition("/")[2]

    @property
    def address(self) -> str:
        mirror = os.environ.get(MIRROR)
        return f"{mirror.rstrip('/')}/{self.assembly}/{self.name}" if mirror else self.upstream

    @property
    def host(self) -> str | None:
        """None for a folder."""
        parts = urlsplit(self.address)
        return parts.netloc.rpartition("@")[2] if parts.scheme in ("http", "https") else None

    @property
    def source(self) -> str:
        """The address without a mirror's password."""
        return urlsplit(self.address)._replace(netloc=self.host).geturl() if self.host else self.address


def candidates(assembly: str, role: str) -> list[Wanted]:
    names = {"assembly": assembly, "ucsc": UCSC_NAMES.get(assembly, assembly)}
    return [Wanted(assembly, address.format(**names)) for address in ADDRESSES[role]]


def fetch(wanted: Wanted, path: Path) -> None:
    if wanted.host:
        return download(wanted, path)
    if not (source := Path(wanted.address.removeprefix("file://")).expanduser()).is_file():
        raise Absent(f"The mirror has no {wanted.assembly}/{wanted.name}.")
    shutil.copyfile(source, path)


def download(wanted: Wanted, path: Path) -> None:
    import requests
    from urllib3.exceptions import HTTPError

    try:
        # A redirect could lead to any host.
        response = requests.get(
            wanted.address, headers={"Accept-Encoding": "identity"}, stream=True, timeout=SECONDS, allow_redirects=False
        )
    except requests.exceptions.SSLError:
        raise Unreachable(f"The certificate of {wanted.host} could not be verified.") from None
    except requests.RequestException:
        raise Unreachable(f"{wanted.host} could not be reached.") from None
    with response, path.open("wb") as file:
        if response.status_code == 404:
            raise Absent(f"{wanted.host} has no {wanted.name} for {wanted.assembly}.")
        if response.status_code != 200:
            raise InputError(f"{wanted.host} answered with the status {response.status_code} for {wanted.name}.")
        try:
            # Some servers call a .gz file an encoding. Unpacked, it would have another checksum.
            for part in response.raw.stream(2**20, decode_content=False):
                if file.tell() + len(part) > MOST_BYTES:
                    raise InputError(f"{wanted.name} has over {MOST_BYTES >> 20} MB, so it is not the right file.")
                file.write(part)
        except HTTPError:
            raise InputError(f"The download of {wanted.name} was cut off. Try again.") from None
