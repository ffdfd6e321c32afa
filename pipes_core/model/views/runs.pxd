from pipes_core.model.views.safety cimport safe_target

cpdef list runs(length, spans)
