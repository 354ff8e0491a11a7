"""Leave only matplotlib's own fonts in the font cache of $MPLCONFIGDIR, as on a bare machine."""

from pathlib import Path

import matplotlib
from matplotlib import font_manager

manager, own = font_manager.fontManager, matplotlib.get_data_path()
manager.ttflist = [font for font in manager.ttflist if font.fname.startswith(own)]
manager.afmlist = [font for font in manager.afmlist if font.fname.startswith(own)]
(cache,) = Path(matplotlib.get_cachedir()).glob("fontlist-*.json")
font_manager.json_dump(manager, cache)
