package live

import "time"

// burnSlice is how much CPU is burnt between two looks at whether to go on.
//
// Work is measured in CPU time, never by the wall clock, which would make eight
// workers on two cores look free.
const burnSlice = 50 * time.Microsecond
