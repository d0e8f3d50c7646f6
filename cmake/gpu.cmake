target_sources(snell_objects PRIVATE src/gpu/absent.c)
