using System;
using System.Collections.Generic;
using System.Drawing;
using System.Linq;
using System.Windows.Forms;
using Part = Part<System.Windows.Forms.Control>;

namespace Forms;

/// <summary>The Windows Forms gallery's window, and what holds other widgets.</summary>
internal static class Containers
{
    private const int InnerWidth = Gallery.Width - 50;

    public static void Run(Spec[] columns)
    {
        Application.EnableVisualStyles();
        Application.SetUnhandledExceptionMode(UnhandledExceptionMode.ThrowException);
        var bounds = new Rectangle(60, 40, Gallery.Width * columns.Length, 800);
        var window = new Form { Text = Gallery.Title, StartPosition = FormStartPosition.Manual, Bounds = bounds };
        foreach (var (index, column) in columns.Select(Build).Index())
        {
            column.Left = index * Gallery.Width;
            window.Controls.Add(column);
        }
        window.Shown += (_, _) => Gallery.Serve();
        Application.AddMessageFilter(new ButtonKeys());
        Application.Run(window);
    }

    public static void StartTimer(int milliseconds, Action action)
    {
        var timer = new Timer { Interval = milliseconds, Enabled = true };
        timer.Tick += (_, _) =>
        {
            timer.Dispose();
            action();
        };
    }

    public static Panel Column(IEnumerable<Control> children)
    {
        var panel = new Panel { Width = InnerWidth, Height = 0 };
        foreach (var child in children)
        {
            (child.Top, child.Width) = (panel.Height, InnerWidth);
            panel.Height = child.Bottom + 2;
            panel.Controls.Add(child);
        }
        return panel;
    }

    /// <summary>On Windows the role comes from oleacc, and without it there is no Invoke pattern.</summary>
    public static Button PushButton(string text, Action<Button> action)
    {
        var button = new Button { Text = text, AccessibleRole = AccessibleRole.PushButton };
        button.Click += (_, _) => action(button);
        return button;
    }

    private static Control Build(Spec spec)
    {
        var content = Column(spec.Children.Select(Build));
        var part = spec.Kind switch
        {
            "entry" or "password" or "lines" => Widgets.Field(spec),
            "spinner" => Widgets.Spinner(spec),
            "slider" => Widgets.Slider(spec),
            "check_box" or "toggle" => Widgets.Tickable(spec),
            "button" => Widgets.Button(spec),
            "radios" => Widgets.Radios(spec),
            "canvas" => Widgets.Canvas(spec),
            "menu" or "context_menu" => Widgets.Menu(spec),
            "combo" or "editable_combo" => Widgets.Combo(spec),
            "list" or "multi_list" => Widgets.List(spec),
            "tree" => Widgets.Tree(spec),
            "table" => Widgets.Table(spec),
            "close" => new Part(PushButton(spec.Name, button => button.FindForm()!.Hide()), () => new { }),
            "scroller" => Scroller(content),
            "tabs" => Tabs(spec, content),
            "popup" or "dialog" => Layer(spec, content),
            _ => new Part(content, () => new { }),
        };
        var widget = part.Widget;
        Gallery.Add(spec, part, () => widget.ContainsFocus);
        (widget.Enabled, widget.Visible) = (!spec.Disabled, !spec.Hidden);
        if (spec.IsCaptioned)
        {
            return widget;
        }
        widget.AccessibleName = spec.Name;
        return Column([new Label { Text = spec.Name, Height = 16 }, widget]);
    }

    private static Part Scroller(Panel content)
    {
        var area = new Panel { AutoScroll = true, Height = Gallery.ScrollerHeight };
        area.Controls.Add(Column([new Label { Text = "Further down", Height = 400 }, content]));
        return new(area, () => new { });
    }

    private static Part Tabs(Spec spec, Panel content)
    {
        var tabs = new TabControl { Height = content.Height + 40 };
        Array.ForEach(spec.Options, tabs.TabPages.Add);
        tabs.TabPages[^1].Controls.Add(content);
        return new(tabs, () => new { selected = spec.Options[Math.Max(tabs.SelectedIndex, 0)] });
    }

    /// <summary>A pop-up is a window with no frame.</summary>
    private static Part Layer(Spec spec, Panel content)
    {
        var style = spec.Kind == "dialog" ? FormBorderStyle.FixedDialog : FormBorderStyle.None;
        var layer = new Form { Text = "Question", FormBorderStyle = style, StartPosition = FormStartPosition.Manual, ShowInTaskbar = false };
        layer.ClientSize = content.Size;
        layer.Controls.Add(content);
        var opener = PushButton(spec.Name, button =>
        {
            layer.Location = button.PointToScreen(new Point(0, button.Height));
            if (spec.Kind == "dialog")
            {
                layer.ShowDialog(button.FindForm());
            }
            else if (!layer.Visible)
            {
                layer.Show(button.FindForm());
            }
        });
        return new(opener, () => new { open = layer.Visible });
    }
}
