using System;
using System.Collections.Generic;
using System.Linq;
using System.Windows;
using System.Windows.Automation;
using System.Windows.Controls;
using System.Windows.Controls.Primitives;
using System.Windows.Media;
using System.Windows.Threading;
using Part = Part<System.Windows.FrameworkElement>;

namespace Wpf;

/// <summary>The WPF gallery's window, and what holds other widgets.</summary>
internal static class Containers
{
    public static void Run(Spec[] columns)
    {
        RenderOptions.ProcessRenderMode = System.Windows.Interop.RenderMode.SoftwareOnly;
        var application = new Application();
        // The theme of Windows 10 and 11. Under Wine it would be Classic.
        var theme = new Uri("/PresentationFramework.Aero2;component/themes/Aero2.NormalColor.xaml", UriKind.Relative);
        application.Resources.MergedDictionaries.Add((ResourceDictionary)Application.LoadComponent(theme));
        var row = new UniformGrid { Rows = 1, Width = Gallery.Width * columns.Length };
        Array.ForEach(columns, column => row.Children.Add(Build(column)));
        var window = new Window { Title = Gallery.Title, Left = 60, Top = 40, Height = 800, SizeToContent = SizeToContent.Width, Content = row };
        window.ContentRendered += (_, _) => Gallery.Serve();
        System.Windows.Interop.ComponentDispatcher.ThreadFilterMessage += (ref message, ref _) => ButtonKeys.Note(message.message, message.wParam);
        application.Run(window);
    }

    public static void StartTimer(int milliseconds, Action action)
    {
        var timer = new DispatcherTimer(DispatcherPriority.ApplicationIdle) { Interval = TimeSpan.FromMilliseconds(milliseconds) };
        timer.Tick += (_, _) =>
        {
            timer.Stop();
            action();
        };
        timer.Start();
    }

    public static StackPanel Column(IEnumerable<FrameworkElement> children)
    {
        var panel = new StackPanel { Margin = new Thickness(2) };
        children.ToList().ForEach(child => panel.Children.Add(child));
        return panel;
    }

    private static FrameworkElement Build(Spec spec)
    {
        var content = Column(spec.Children.Select(Build));
        var part = spec.Kind switch
        {
            "entry" or "lines" => Widgets.Field(spec),
            "password" => Widgets.Password(spec),
            "rich" => RichText.Build(spec),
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
            "close" => Close(spec),
            "scroller" => Scroller(content),
            "tabs" => Tabs(spec, content),
            "expander" => Expander(spec, content),
            "popup" or "dialog" => Layer(spec, content),
            _ => new Part(content, () => new { }),
        };
        var widget = part.Widget;
        Gallery.Add(spec, part, () => widget.IsKeyboardFocusWithin);
        widget.IsEnabled = !spec.Disabled;
        widget.Visibility = spec.Hidden ? Visibility.Collapsed : Visibility.Visible;
        if (spec.IsCaptioned)
        {
            return widget;
        }
        var label = new Label { Content = spec.Name, Target = widget, Padding = new Thickness(0) };
        AutomationProperties.SetLabeledBy(widget, label);
        return Column([label, widget]);
    }

    private static Part Scroller(StackPanel content)
    {
        var gap = new TextBlock { Text = "Further down", Height = 400 };
        return new(new ScrollViewer { Content = Column([gap, content]), Height = Gallery.ScrollerHeight }, () => new { });
    }

    private static Part Tabs(Spec spec, StackPanel content)
    {
        var tabs = new TabControl();
        foreach (var option in spec.Options)
        {
            tabs.Items.Add(new TabItem { Header = option, Content = option == spec.Options[^1] ? content : "An empty page" });
        }
        return new(tabs, () => new { selected = spec.Options[tabs.SelectedIndex] });
    }

    private static Part Expander(Spec spec, StackPanel content)
    {
        var expander = new Expander { Header = spec.Name, Content = content };
        return new(expander, () => new { open = expander.IsExpanded });
    }

    private static Part Layer(Spec spec, StackPanel content)
    {
        var opener = new Button { Content = spec.Name };
        var frame = new Border { Child = content, Width = Gallery.Width, Background = Brushes.White };
        if (spec.Kind == "popup")
        {
            var popup = new Popup { Child = frame, PlacementTarget = opener, StaysOpen = false };
            opener.Click += (_, _) => popup.IsOpen = true;
            frame.Tag = () => { popup.IsOpen = false; };
            return new(Column([opener, popup]), () => new { open = popup.IsOpen });
        }
        var dialog = new Window { Title = "Question", Left = 100, Top = 200, SizeToContent = SizeToContent.WidthAndHeight, Content = frame };
        opener.Click += (_, _) =>
        {
            dialog.Owner = Window.GetWindow(opener);
            dialog.ShowDialog();
        };
        frame.Tag = (Action)dialog.Hide;
        return new(opener, () => new { open = dialog.IsVisible });
    }

    /// <summary>The layer's frame has the action that closes it.</summary>
    private static Part Close(Spec spec)
    {
        var button = new Button { Content = spec.Name };
        button.Click += (_, _) => ((Action)((Border)((StackPanel)button.Parent).Parent).Tag)();
        return new(button, () => new { });
    }
}
