"""Files in and out: tables, arrays, images, results and saved models."""
