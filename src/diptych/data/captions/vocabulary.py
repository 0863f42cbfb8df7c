"""The words that say nothing about a picture, and those that need care in a caption."""

import re

from diptych.data.splits import GENERIC_FOLDERS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NUMBERED = _words("camera frame layer page shot sprite tile video document folder seed batch")
"""Things in their own right, but not in a file's name with a counter, such as `frame_0012`."""

EMPTY = (
    GENERIC_FOLDERS
    | NUMBERED
    | _words(
        """photo picture pic pics pix file files item scan scans scanned untitled unnamed unknown
        download downloads downloaded upload uploads received capture snapshot snap sample samples
        example examples output outputs out input inputs result results export exports exported
        generated render renders screenshot screenshots frames sprites tiles asset assets artboard
        dataset datasets set split part shard chunk archive backup misc other others unsorted
        unlabeled unlabelled all new my tmp temp src source desktop documents media gallery album
        roll takeout dcim dsc dscf dscn dji gopr imgp cimg oip pxl mvimg vid pano burst cover wp fb
        jpeg webp heic tif tiff gif bmp bild bilder foto fotos imagen imagenes imágenes imagem
        imagens immagine immagini afbeelding zdjęcie unbenannt neuer ordner nouveau dossier nueva
        carpeta sans titre фото изображение картинка новая папка
        图片 照片 图像 未命名 新建文件夹 画像 写真 無題 사진 이미지"""
    )
)
"""A name that has only these says nothing."""

VERSIONS = _words(
    """copy kopie copie copia копия final edit edited cropped resized scaled processed raw original
    originals orig thumb thumbs thumbnail thumbnails preview hd hdr hq min v px x
    removebg enhanced nr"""
)
"""What is added to a name to tell one file of a picture from another."""

MACHINES = re.compile(
    r"^(?:screen ?(?:shot|cap)|bildschirmfoto|capture d.[ée]cran|captura de|schermata|снимок экрана"
    r"|スクリーンショット|屏幕截图|截屏|스크린샷|whatsapp|telegram|snapchat|signal-\d|pxl|mmexport"
    r"|kakaotalk|微信图片|vlcsnap|comfyui|chatgpt image|gemini generated|google photos|photos from"
    r"|full ?size ?render"
    r"|pexels|shutterstock|istockphoto|gettyimages|adobestock|depositphotos|tumblr|ilsvrc|coco "
    r"(?:train|val|test)|(?:img|vid)-\d+-wa)|-unsplash",
    re.IGNORECASE,
)
"""Names that a program gave, in which even the words are not about the picture."""

COLOURS = re.compile(
    r"\b(?:black|white|gr[ae]y|red|orange|yellow|green|blue|purple|pink|brown|beige|navy|teal|cyan"
    r"|turquoise|magenta|violet|indigo|maroon|burgundy|crimson|scarlet|khaki|gold(?:en)?|silver"
    r"|(?:multi-?)?colou?r(?:ed|ful)|(?:schwarz|weiß|weiss|grau|rot|gelb|grün|blau|braun)(?:e[rs]?)?"
    r"|(?:noir|gris|rouge|jaune|vert|bleu)e?s?|blanc(?:he|[oa])?s?|(?:negr|roj|amarill)[oa]s?"
    r"|verdes?|azul(?:es)?|rosa|(?:ner|bianc|ross|giall)[oa]|blu"
    r"|(?:ч[её]рн|бел|сер|красн|ж[её]лт|зел[её]н|син)(?:[ыи][йе]|[ая]я|[ое]е))\b"
    r"|skin.tone|[黑黒白灰红紅赤黄绿緑蓝青紫]",
    re.IGNORECASE,
)

NO_ADJECTIVE = _words(
    """man men woman women person people boy boys girl girls child children kid kids baby babies
    lady ladies guy guys male female face faces portrait portraits selfie selfies family couple
    skin a an the of with and in on at for my"""
)
"""With one of these, a colour in front would misread: as a person's skin, or as bad grammar."""
