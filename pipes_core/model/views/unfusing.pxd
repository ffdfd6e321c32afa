cpdef tuple unfused(text, spans)
