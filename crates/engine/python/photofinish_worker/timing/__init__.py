"""Times the calls of one benchmark, as the engine asks for them."""
