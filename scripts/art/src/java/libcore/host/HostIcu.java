package libcore.host;

import android.icu.text.DateFormat;
import android.icu.text.DateFormatSymbols;
import android.icu.text.SimpleDateFormat;
import android.icu.util.ULocale;

/** What libcore needs of Android's additions to ICU, in terms of stock ICU. */
public final class HostIcu {
    private HostIcu() {}

    public static String dateTimePattern(ULocale locale, String calendar, int date, int time) {
        DateFormat format = DateFormat.getDateTimeInstance(date, time, using(locale, calendar));
        return ((SimpleDateFormat) format).toPattern();
    }

    public static DateFormatSymbols dateSymbols(ULocale locale, String calendar) {
        return new DateFormatSymbols(using(locale, calendar));
    }

    private static ULocale using(ULocale locale, String calendar) {
        return locale.setKeywordValue("calendar", calendar);
    }
}
