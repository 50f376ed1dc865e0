#pragma once

#define weir_workbooks_remember(host) true
#define weir_workbooks_forget(host) ((void)0)
#define weir_workbooks_stop_reading(host, stops) ((void)0)
