"""Tables, figures and the page. Reads only versioned files, and photos where they are at hand."""
