/* The table of a select stage, which the network trainer reads too. */
#ifndef MSENSE_SIGNAL_SELECT_H
#define MSENSE_SIGNAL_SELECT_H

enum { MSENSE_COLUMNS };

#endif
