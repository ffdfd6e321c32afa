"""From positioned words and rules to blocks in reading order. Nothing here knows where the words came from."""
