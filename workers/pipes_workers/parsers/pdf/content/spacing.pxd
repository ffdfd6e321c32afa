from pipes_workers.parsers.pdf.content cimport calls
from pipes_workers.parsers.pdf.layout.page cimport Word
