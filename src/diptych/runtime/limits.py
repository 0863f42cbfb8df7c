"""The sizes past which input is refused. Each is set above what users really bring."""

TEXT_CHARACTERS = 5_000
"""In one caption or prompt."""

PICTURE_PIXELS = 250_000_000
"""In one picture file, which then takes 1 GB to decode. Less for some formats."""

PICTURE_SIDE = 1_000_000
"""Pixels in a row or a column. Decoders hold more for each than for the pixels alone."""

PICTURES_PER_CALL = 100_000
"""Drawn or encoded by one call or command."""

PICTURES_PER_SHEET = 2_500
"""On one sheet or in one animation."""

SHEET_PIXELS = 170_000_000
"""In all the pictures of one sheet, atlas or animation."""

SCALED_SIDE = 4_096
"""Pixels on the longer side of an enlarged picture."""

VARIETY = 2
"""The factor on what is sampled. Past it, pictures fall apart."""

PLACES = 64
"""Subjects placed in one picture, or points on or off the subject of a photo."""

UPLOAD_BYTES = 50 * 2**20
"""In one picture that is given to the studio."""

CAPTION_FILE_BYTES = 100_000
"""In the text file that holds one picture's captions."""

IDX_BYTES = 1_000_000_000
"""In one MNIST file, once unpacked."""
