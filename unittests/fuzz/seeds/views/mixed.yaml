---
HeapProfileRecords:
  - GUID: make
    AllocSites:
      - Callstack:
          - { Function: make, LineOffset: 1, Column: 2, IsInlineFrame: true }
          - { Function: keep, LineOffset: 3, Column: 4, IsInlineFrame: false }
          - { Function: main, LineOffset: 5, Column: 6, IsInlineFrame: false }
        MemInfoBlock: { AllocCount: 1, TotalSize: 64, TotalLifetime: 300000 }
      - Callstack:
          - { Function: make, LineOffset: 1, Column: 2, IsInlineFrame: false }
          - { Function: main, LineOffset: 7, Column: 6, IsInlineFrame: false }
        MemInfoBlock: { AllocCount: 2, TotalSize: 18446744073709551615, TotalAccessCount: 9 }
  - GUID: other
    AllocSites:
      - Callstack:
          - { Function: main, LineOffset: 8, Column: 1, IsInlineFrame: false }
        MemInfoBlock: { AllocCount: 0, TotalSize: 8, TotalLifetimeAccessDensity: 500000 }
...
