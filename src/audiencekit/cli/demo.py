"""audiencekit demo"""

from pathlib import Path


def demo(folder: Path = Path("audiencekit-demo")) -> None:
    """Write synthetic files to use as templates, and analyse them."""
    from audiencekit.demo.campaigns import campaign_files
    from audiencekit.demo.magazines import magazine_files
    from audiencekit.tables import write_table

    folder.mkdir(exist_ok=True)
    for name, frame in (campaign_files(0) | magazine_files(0)).items():
        write_table(frame, folder / name)
