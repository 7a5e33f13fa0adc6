using System.Windows.Forms;

/// <summary>
/// The keys that came with the last message of a mouse button. On Windows a thread's key state says the same, but Wine
/// resets that to the X server's whenever the pointer moves.
/// </summary>
internal sealed class ButtonKeys : IMessageFilter
{
    private const int FirstButtonMessage = 0x201, LastButtonMessage = 0x209, ShiftFlag = 4, ControlFlag = 8;
    private static nint flags;

    public static bool Shift => (flags & ShiftFlag) != 0;
    public static bool Control => (flags & ControlFlag) != 0;

    public static void Note(int message, nint keys)
    {
        if (message is >= FirstButtonMessage and <= LastButtonMessage)
        {
            flags = keys;
        }
    }

    public bool PreFilterMessage(ref Message m)
    {
        Note(m.Msg, m.WParam);
        return false;
    }
}
