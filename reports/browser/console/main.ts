// Every page of the console works without this script, which only adds conveniences.
import { addCopyButtons } from '../page.ts'
import { addSorting } from '../tables.ts'
import { addTips } from '../tips.ts'
import { markSentForms, tidyAddress } from './forms.ts'
import { refreshWhileLive } from './refresh.ts'

document.documentElement.classList.add('scripted')
addSorting()
addTips()
addCopyButtons()
markSentForms()
tidyAddress()
refreshWhileLive()
