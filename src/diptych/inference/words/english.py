"""What has to be told about English words, as no rule or embedding gives it."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in text.split())


FILLERS = _words(
    """a an the this that these those some any each every all both its it their they them his her
    he she my your our i me we you there here which who whose what is are was were be been being am
    has have had having do does did could will would should and or but as so also too very
    quite rather really just than then while of with in on at to for from by into onto about
    like such please draw make show give want picture pictures image images photo photos photograph
    something thing things color colors colored colour colours coloured
    ein eine einen einem einer der das und mit un une le la les et avec de du el los una y con
    の と は が を に で な 的"""
)
"""Words that do not say what to draw, with the articles of a few other languages."""

NO_SHAPES = _words(
    """subject object flower flowers petal petals garment background backdrop ground change turn
    paint recolour recolor not instead replace keep"""
)
"""In a prompt for an edit, these ask for no other shape."""

SHADES = _words("light dark medium pale bright deep tone")

AMERICAN = _pairs(
    """aeroplane:airplane aluminium:aluminum cheque:check cosy:cozy doughnut:donut greyish:grayish
    grey:gray jewellery:jewelry mould:mold moustache:mustache plough:plow pyjamas:pajamas tyre:tire
    woollen:woolen"""
)
"""By the British spelling, where no rule gives it."""

PLURALS = _pairs(
    """cactus:cacti calf:calves child:children elf:elves foot:feet fungus:fungi goose:geese
    half:halves hoof:hooves knife:knives leaf:leaves loaf:loaves man:men mouse:mice ox:oxen
    person:people scarf:scarves shelf:shelves tooth:teeth wolf:wolves woman:women"""
)

NO_PLURALS = _words("glasses goods news shorts tights")
"""They are not several of what is left without the ending."""

_GROUPS = """
    red crimson scarlet vermilion ruby carmine cerise maroon burgundy reddish
    orange tangerine amber orangish | yellow golden gold yellowish | green emerald jade greenish
    blue azure cobalt navy sapphire cerulean indigo bluish | teal turquoise cyan aqua blue
    purple violet lilac lavender mauve amethyst purplish | pink magenta fuchsia rosy pinkish
    brown auburn sepia brownish | beige tan khaki cream | white ivory snowy whitish
    black ebony blackish | gray silver charcoal grayish | light pale pastel | dark dim
    large big huge giant enormous gigantic | small little tiny miniature
    thin slim slender narrow skinny | wide broad thick | round circular rounded
    dress frock gown sundress | pants trousers slacks jeans | shirt blouse | tshirt tee shirt
    hat cap beanie | shoe sneaker trainer footwear boot sandal | jacket coat outerwear outwear
    sweater jumper pullover hoodie sweatshirt longsleeve longsleeved
    skirt miniskirt | flower blossom bloom | center middle
    man guy gentleman | woman lady | child kid | baby infant | cat kitten kitty | dog puppy
    rabbit bunny | car automobile | truck lorry | happy smiling | sad unhappy
    zero 0 | one 1 | two 2 | three 3 | four 4 | five 5 | six 6 | seven 7 | eight 8 | nine 9 | ten 10
    long | short | shorts | tall | left | right | up | down | top | bottom | open | closed | hot
    cold | old | young | boy | girl | male | female | inner | outer | inside | outside | upper
    lower | horizontal | vertical | day | night | summer | winter | north | south | east | west
"""
GROUPS = [group.split() for line in _GROUPS.strip().splitlines() for group in line.split("|")]
"""Words that may stand in for each other, the plainest first, and never for another group's.

MiniLM's embeddings need both: they put "crimson" nearer to "purple" than to "red", know nothing
of "frock", and have "small" as near to "large" as "kitten" is to "cat".
"""
