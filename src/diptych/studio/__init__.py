"""The studio: a Gradio app over the library, with a file for each tab."""
