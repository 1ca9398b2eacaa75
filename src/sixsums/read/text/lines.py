"""Line ends in bytes: counting them, and finding one to cut at."""

import numpy as np


def lines_of(data: bytes) -> list[str]:
    return [line.decode() for line in data.splitlines(keepends=True)]


def count_byte(data: bytes, byte: bytes) -> int:
    """NumPy counts several times as fast as `bytes.count`, and lets other threads run."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(byte))) if byte in data else 0


def count_line_ends(data: bytes) -> int:
    if b"\r" not in data:
        return count_byte(data, b"\n")
    codes = np.frombuffer(data, np.uint8)
    feeds, returns = codes == 10, codes == 13
    return int(np.count_nonzero(feeds | returns) - np.count_nonzero(returns[:-1] & feeds[1:]))


def after_last_line(data: bytes, end: int | None = None) -> int:
    end = len(data) if end is None else end
    # A return at the very end may be the first half of a line end.
    feed = data.rfind(b"\n", 0, end)
    return max(feed, data.rfind(b"\r", max(feed, 0), end - (end == len(data)))) + 1


def end_of_last_row(data: bytes, has_quotes: bool, longest_cell: int) -> int:
    """The end of the last line that is not within quotes."""
    cut = last = after_last_line(data)
    if has_quotes:
        inside = (count_byte(data, b'"') - data.count(b'"', cut)) % 2
        while inside and cut:
            earlier = after_last_line(data, data.rfind(b'"', 0, cut))
            inside, cut = (inside + data.count(b'"', earlier, cut)) % 2, earlier
            if last - cut > longest_cell:
                # No cell is that long: the quote is a stray one, as in 5" pipe.
                return last
    return cut or last
