// The page is complete without this script, which only adds conveniences.
import { addCopyButtons, followProgress, hideAddressInPrint, unfoldForPrint } from './page.ts'
import { addSliders } from './preferences.ts'
import { addFilters, addSorting } from './tables.ts'
import { addTips } from './tips.ts'

document.documentElement.classList.add('scripted')
addSorting()
addFilters()
addTips()
addSliders()
addCopyButtons()
unfoldForPrint()
hideAddressInPrint()
followProgress()
