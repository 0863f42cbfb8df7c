"""The models that come with Diptych, each in a folder of its name."""

from pathlib import Path

DEFAULT_MODEL = "flowers"
BUNDLED = {
    config.parent.name: config.parent for config in Path(__file__).parent.glob("*/config.json")
}
