"""The public Gradio app."""
